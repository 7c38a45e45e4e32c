// Adds up the tiles' shares of S·q, and makes y of them.

import package::lib::team::{TEAM, THREADS};
import package::scan::inputs::RANK;
import package::scan::output::{HELD, Held, held_row, write_output};
import package::scan::window::{COLUMN_TILES, TILE_COLUMNS, share_index};

var<storage, read> shares: array<f32>;

var<uniform> tokens: u32; // of each entry of the batch

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let token = group.y * (THREADS / TEAM) + thread / TEAM;
    let at = vec3u(group.z, min(token, tokens - 1u), group.x);
    var products: Held;
    for (var tile = 0u; tile < COLUMN_TILES; tile++) {
        @unroll for (var i = 0u; i < HELD; i++) {
            @unroll for (var rank = 0u; rank < RANK; rank++) {
                products[i][rank / 4u][rank % 4u] += shares[share_index(at, rank, vec2u(held_row(i, thread), tile * TILE_COLUMNS))];
            }
        }
    }
    write_output(products, at, token < tokens, thread);
}
