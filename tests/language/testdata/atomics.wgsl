override SIGNED: bool;
@if(SIGNED) alias T = i32;
@else alias T = u32;

const CELLS = 9u;

var<storage, read> input: array<T>;
var<storage, read_write> output: array<atomic<T>>;
var<workgroup> cells: array<atomic<T>, CELLS>;

// Applies every operation to workgroup memory and to a tensor. The output is the tensor's cells, then the workgroup's.
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32) {
    if i < CELLS {
        atomicStore(&output[i], input[0]);
        atomicStore(&cells[i], input[0]);
    }
    workgroupBarrier();
    storageBarrier();

    let x = input[i];
    atomicAdd(&output[0], x);
    atomicSub(&output[1], x);
    atomicMax(&output[2], x);
    atomicMin(&output[3], x);
    atomicAnd(&output[4], x);
    atomicOr(&output[5], x);
    atomicXor(&output[6], x);
    atomicAdd(&output[7], atomicExchange(&output[8], x));

    atomicAdd(&cells[0], x);
    atomicSub(&cells[1], x);
    atomicMax(&cells[2], x);
    atomicMin(&cells[3], x);
    atomicAnd(&cells[4], x);
    atomicOr(&cells[5], x);
    atomicXor(&cells[6], x);
    atomicAdd(&cells[7], atomicExchange(&cells[8], x));

    workgroupBarrier();
    if i < CELLS { atomicStore(&output[CELLS + i], atomicLoad(&cells[i])); }
}
