// How decoding shares a query's keys among workgroups. The grid is fixed, so that it can be
// replayed as the cache grows, and the splits that no key reaches stay idle.

import package::attention::common::heads;
import package::lib::numbers::ceil_div;

override SPLITS: u32;
override TILE_KEYS: u32;

fn keys_per_split(visible: u32) -> u32 {
    return max(ceil_div(visible, SPLITS * TILE_KEYS), 1u) * TILE_KEYS;
}

// The partial results are [sequence · queries + query][head][split].
fn partial_index(token: u32, head: u32, split: u32) -> u32 {
    return (token * heads + head) * SPLITS + split;
}
