// How the launches of a chunked scan share a window of tokens, and the scratch memory between them.
//
// A run is the tokens of one sequence. Runs are cut into segments, which are walked side by side:
//
//   prepare              each token's angles and weights
//   recurrent or matrix  without OUTPUTS: what each segment adds to a state of zero
//   carry                from those, the state at the start of each segment
//   recurrent or matrix  with OUTPUTS: S·q for each token
//   finish, save         y, and the caller's state
//
// Between tokens the state is Z = S + β·U, with the β of the next token. After a run's last it is S.

import package::scan::inputs::{ANGLES, HEAD_WIDTH, RANK, STATE_WIDTH, heads};

// A workgroup walks one tile of a head's state. Its columns are in the order of the pairs.
override TILE_ROWS: u32;
override TILE_COLUMNS: u32;

const ROW_TILES = (HEAD_WIDTH + TILE_ROWS - 1u) / TILE_ROWS;
const COLUMN_TILES = (STATE_WIDTH + TILE_COLUMNS - 1u) / TILE_COLUMNS;
const PADDED_ROWS = ROW_TILES * TILE_ROWS;
const PADDED_COLUMNS = COLUMN_TILES * TILE_COLUMNS;
const TILE_PAIRS = TILE_COLUMNS / 2u;

// A run or a segment is (sequence, first token, tokens, one more word).
var<storage, read> runs: array<vec4u>; // and its first segment
var<storage, read> segments: array<vec4u>; // and 1 if it ends its run

var<storage, read> turns: array<vec2f>; // [tokens, heads, ANGLES]
var<storage, read> weights: array<vec4f>; // [tokens, heads] of (log α, γ, β, the next token's β)

var<uniform> segment_tokens: u32;
var<uniform> sequence_stride: u32; // in tokens of scratch memory

fn token_index(at: vec3u) -> u32 {
    return (at.x * sequence_stride + at.y) * heads + at.z;
}

fn turn_at(at: vec3u, pair: u32) -> vec2f {
    @if(ANGLES == 0u) return vec2f(1.0, 0.0);
    @else return turns[token_index(at) * ANGLES + min(pair, ANGLES - 1u)];
}

// The (row, column) at which a tile starts.
fn tile_corner(tile: u32) -> vec2u {
    return vec2u(tile % ROW_TILES * TILE_ROWS, tile / ROW_TILES * TILE_COLUMNS);
}

// Into [segments, heads, PADDED_COLUMNS, PADDED_ROWS].
fn state_index(segment: u32, head: u32, cell: vec2u) -> u32 {
    return ((segment * heads + head) * PADDED_COLUMNS + cell.y) * PADDED_ROWS + cell.x;
}

// Into [tokens, heads, COLUMN_TILES, RANK, PADDED_ROWS]: each tile's share of S·q.
fn share_index(at: vec3u, rank: u32, cell: vec2u) -> u32 {
    return ((token_index(at) * COLUMN_TILES + cell.y / TILE_COLUMNS) * RANK + rank) * PADDED_ROWS + cell.x;
}
