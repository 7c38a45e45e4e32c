override OFFSET: i32;

fn helper(n: i32) -> i32 { return n * n; }

fn apply(n: i32) -> i32 { return helper(n) - OFFSET; }
