// Which queries a workgroup takes. The grid is (heads of a band, tiles of queries, bands of all sequences),
// so the workgroups that run together read the keys of a few heads, which then stay in the device's cache.

import package::attention::common::heads;

struct Tile {
    head: vec3u, // (sequence, 0, head), to be multiplied by strides
    first_query: u32,
}

fn tile_of(group: vec3u, groups: vec3u, tile_queries: u32) -> Tile {
    let head = group.z * groups.x + group.x;
    // Late queries see the most keys, so they start first.
    return Tile(vec3u(head / heads, 0u, head % heads), (groups.y - 1u - group.y) * tile_queries);
}
