// Subgroup matrices, and which lane holds which of their elements.
//
// A layout has four bits for each bit of (lane · length + element): 0 to 7 if that bit is a
// bit of the row, and 8 to 15 if of the column. A lane holds a small row-major grid: its
// element (r · columns + c) is in the r-th of its rows and the c-th of its columns.
//
// Where the device's own layout is unknown the host makes one up, and elements travel
// through workgroup memory to fit it.

override THREADS: u32;
override SUBGROUP: u32;

// A product is [FRAGMENT_M, FRAGMENT_K]·[FRAGMENT_K, FRAGMENT_N].
override FRAGMENT_M: u32;
override FRAGMENT_N: u32;
override FRAGMENT_K: u32;

override RESULT_LAYOUT: u32;
override RESULT_IN_REGISTERS: bool; // RESULT_LAYOUT is the device's
override LEFT_LIKE_RESULT: bool; // and it is that of the left operand too

alias Left = subgroup_matrix_left<f16, FRAGMENT_K, FRAGMENT_M>;
alias Right = subgroup_matrix_right<f16, FRAGMENT_N, FRAGMENT_K>;
alias Result = subgroup_matrix_result<f32, FRAGMENT_N, FRAGMENT_M>;

const COLUMN_FLAGS = 0x88888888u;

const RESULT_SIZE = FRAGMENT_M * FRAGMENT_N;
const RESULT_LENGTH = RESULT_SIZE / SUBGROUP;
const RESULT_LANE_SHIFT = 4u * countTrailingZeros(RESULT_LENGTH);
const RESULT_COLUMNS = 1u << countOneBits(RESULT_LAYOUT & COLUMN_FLAGS & ((1u << RESULT_LANE_SHIFT) - 1u));
const RESULT_ROWS = RESULT_LENGTH / RESULT_COLUMNS;
// A lane's elements lie side by side in runs of this many, so a run can be one access to memory.
const RESULT_RUN = select(1u, 2u, RESULT_LENGTH > 1u && (RESULT_LAYOUT & 0xfu) == 8u);

// One lane's share of a result.
alias Elements = array<f32, RESULT_LENGTH>;

var<workgroup> result_exchange: array<f32, THREADS * RESULT_LENGTH>;
var<workgroup> left_exchange: array<f16, THREADS * RESULT_LENGTH>;

// The (row, column) that a layout gives to lane · length + element.
fn cell(bit_map: u32, index: u32) -> vec2u {
    var at = vec2u();
    @unroll for (var bit = 0u; bit < 8u; bit++) {
        let entry = bit_map >> (4u * bit);
        let offset = ((index >> bit) & 1u) << (entry & 7u);
        at += select(vec2u(offset, 0u), vec2u(0u, offset), (entry & 8u) != 0u);
    }
    return at;
}

// The (row, column) of each of a thread's Elements.
fn result_cells(thread: u32) -> array<vec2u, RESULT_LENGTH> {
    let origin = cell(RESULT_LAYOUT, thread % SUBGROUP * RESULT_LENGTH);
    var cells: array<vec2u, RESULT_LENGTH>;
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        cells[i] = origin + cell(RESULT_LAYOUT, i);
    }
    return cells;
}

fn exchange_start(thread: u32) -> u32 {
    return thread / SUBGROUP * RESULT_SIZE;
}

fn exchange_index(thread: u32, element: u32) -> u32 {
    let at = cell(RESULT_LAYOUT, thread % SUBGROUP * RESULT_LENGTH + element);
    return exchange_start(thread) + at.x * FRAGMENT_N + at.y;
}

fn elements_of(matrix: Result, thread: u32) -> Elements {
    var elements: Elements;
    @if(RESULT_IN_REGISTERS) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            elements[i] = matrix[i];
        }
    } @else {
        subgroupBarrier();
        subgroupMatrixStore(&result_exchange, exchange_start(thread), matrix, false, FRAGMENT_N);
        subgroupBarrier();
        for (var i = 0u; i < RESULT_LENGTH; i++) {
            elements[i] = result_exchange[exchange_index(thread, i)];
        }
    }
    return elements;
}

fn result_from(elements: Elements, thread: u32) -> Result {
    @if(RESULT_IN_REGISTERS) {
        var matrix: Result;
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            matrix[i] = elements[i];
        }
        return matrix;
    } @else {
        subgroupBarrier();
        for (var i = 0u; i < RESULT_LENGTH; i++) {
            result_exchange[exchange_index(thread, i)] = elements[i];
        }
        subgroupBarrier();
        return subgroupMatrixLoad<Result>(&result_exchange, exchange_start(thread), false, FRAGMENT_N);
    }
}

// The left operand with the values of a result. It needs FRAGMENT_K = FRAGMENT_N.
fn left_from(elements: Elements, thread: u32) -> Left {
    @if(LEFT_LIKE_RESULT) {
        var matrix: Left;
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            matrix[i] = f16(elements[i]);
        }
        return matrix;
    } @else {
        subgroupBarrier();
        for (var i = 0u; i < RESULT_LENGTH; i++) {
            left_exchange[exchange_index(thread, i)] = f16(elements[i]);
        }
        subgroupBarrier();
        return subgroupMatrixLoad<Left>(&left_exchange, exchange_start(thread), false, FRAGMENT_K);
    }
}

// The lane bits that move along a row of a result, as COLUMN_FLAGS.
const ROW_PARTNERS = (RESULT_LAYOUT & COLUMN_FLAGS) >> RESULT_LANE_SHIFT;

// The maximum over the lanes that share a row of a result.
fn row_max(value: f32) -> f32 {
    var total = value;
    @unroll for (var bit = 0u; bit < 8u; bit++) {
        @if(((ROW_PARTNERS >> (4u * bit)) & 8u) != 0u) total = max(total, subgroupShuffleXor(total, 1u << bit));
    }
    return total;
}

// The sum over the lanes that share a row of a result.
fn row_sum(value: f32) -> f32 {
    var total = value;
    @unroll for (var bit = 0u; bit < 8u; bit++) {
        @if(((ROW_PARTNERS >> (4u * bit)) & 8u) != 0u) total += subgroupShuffleXor(total, 1u << bit);
    }
    return total;
}
