import super::sizes::{SIDE};

const AREA = SIDE * SIDE;
alias Tile = array<f32, AREA>;

fn twice(x: f32) -> f32 { return x + x; }
