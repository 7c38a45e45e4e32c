// What prepare.wgsl leaves for a walk over the chunks, which is all that does not depend on the state.
//
// With S the state before a chunk, and Γ the running sum of ln α within it, the walk computes
//
//   rₜ = βₜ·(vₜ − e^Γₜ·Sᵀkₜ)
//   outₜ = (e^Γₜ·Sᵀqₜ + Σⱼ Reads[t, j]·rⱼ)/√KEY_WIDTH
//   S ← e^Γ_last·S + Σₜ kₜ·(Σⱼ Writes[t, j]·rⱼ)ᵀ
//
// Both matrices are lower triangular, and no entry of them, nor of q or k, is larger than 1. Each chunk has
//
//   operands [2, CHUNK, KEYS]   q and k of a key head, at unit length
//   mixers   [2, CHUNK, CHUNK]  Reads and Writes of a head
//   gates    [CHUNK]            (β, e^Γ) of a head

import package::delta::inputs::{heads, heads_per_key, tokens};
import package::lib::numbers::ceil_div;

override CHUNK: u32; // tokens
override KEYS: u32; // the key width, padded
override NARROW: bool; // operands and mixers are f16

// What 1 is stored as. It brings f16 to the top of its range.
const UNIT = select(1.0, 16384.0, NARROW);

fn chunk_count() -> u32 {
    return ceil_div(tokens, CHUNK);
}

fn first_chunk_of_key_head(sequence: u32, key_head: u32) -> u32 {
    return (sequence * (heads / heads_per_key) + key_head) * chunk_count();
}

fn first_chunk_of_head(sequence: u32, head: u32) -> u32 {
    return (sequence * heads + head) * chunk_count();
}
