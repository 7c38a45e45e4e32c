override OFFSET: i32;

fn helper(n: i32) -> i32 { return 2 * n; }

fn apply(n: i32) -> i32 { return helper(n) + OFFSET; }
