// Control flow, above all where some blocks cannot be reached.
var<storage, read_write> data: array<i32>;

fn both_arms_return(x: i32) -> i32 {
    if x > 0 { return 1; } else { return 2; }
}

fn every_case_returns(x: i32) -> i32 {
    switch x {
        case -1, 1: { return 1; }
        case 2, default: { return 2; }
    }
}

fn only_returns(x: i32) -> i32 {
    var i = x;
    loop {
        if data[i] == 0 { return i; }
        i++;
    }
}

fn never_continues(x: i32) {
    loop {
        let next = data[x];
        if next > 0 { break; } else { return; }
        continuing {
            data[next] = 1;
            break if next == 3;
        }
    }
}

fn nests(x: i32) {
    for (var i = 0; i < x && data[i] != 0; i++) {
        switch data[i] {
            case 0: { continue; }
            case 1: { if x == 3 { break; } }
            case 2: {
                while data[0] < 4 || data[1] < 4 { data[0]++; }
            }
            default: {}
        }
        loop {
            let seen = data[i];
            if seen == 5 { continue; }
            continuing {
                if seen > 1 { data[i] -= 1; }
                break if seen < 3 || (data[1] > 0 && data[2] > 0);
            }
        }
    }
}

@compute @workgroup_size(1)
fn main() {
    let x = data[0];
    if x == 1 {} else if x == 2 { return; } else {}
    { _ = both_arms_return(x); }
    data[1] = every_case_returns(x) + only_returns(x);
    never_continues(x);
    nests(x);
}
