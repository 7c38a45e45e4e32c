// The table of activations that the matrix units read: f16 in octets, each token divided by a power of two.
//
// A step along the inputs is STEP_BLOCKS blocks of BLOCK_OCTETS octets. The table is
// [token / 8][step][octet][token % 8][block], so that a subgroup's loads are contiguous.

override STEP_BLOCKS: u32;
override BLOCK_OCTETS: u32;

var<uniform> steps: u32;

const OCTET_STRIDE = 8u * STEP_BLOCKS;
const STEP_STRIDE = BLOCK_OCTETS * OCTET_STRIDE;

// The grid takes the tiles of tokens in bands, each through all the rows, so that a band's table stays in the cache.
fn token_tile(group: vec3u, groups: vec3u) -> u32 {
    return group.z * groups.x + group.x;
}

// The index of a block's first octet in step 0.
fn table_start(token: u32, block: u32) -> u32 {
    return token / 8u * steps * STEP_STRIDE + token % 8u * STEP_BLOCKS + block;
}
