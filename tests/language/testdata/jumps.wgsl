import package::lib::results::{begin, put};

fn breaks_and_continues(n: i32) -> i32 {
    var sum = 0;
    var i = 0;
    loop {
        switch i % 4 {
            case 0: { continue; }
            case 1: {
                if i > 8 { break; }
                sum += i;
            }
            default: { sum += i; }
        }
        if i > n { break; }
        continuing {
            sum += 1000;
            i++;
            break if i > 20;
        }
    }
    return sum;
}

fn nested_continuing(n: i32) -> i32 {
    var sum = 0;
    var i = 0;
    loop {
        if i > n { break; }
        if i % 3 == 0 { continue; }
        var j = 0;
        loop {
            if j == 6 { break; }
            if j % 2 == 0 { continue; }
            sum += j;
            continuing {
                sum += 100;
                j++;
                break if j == i;
            }
        }
        continuing {
            sum += 10000;
            i++;
        }
    }
    return sum;
}

// The body moves the counter to where the step overflows.
fn counter_wraps(n: i32) -> i32 {
    var i = 0;
    for (; i < 1; i++) {
        if i < 0 { return i + n; }
        i = 2147483647;
    }
    return 0;
}

fn advance(i: ptr<function, i32>) -> i32 {
    *i += 2;
    return *i;
}

fn condition_has_effects(n: i32) -> i32 {
    var rounds = 0;
    var i = 0;
    while i < advance(&i) && i <= n + 2 { rounds++; }
    return rounds;
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    begin(thread);
    put(breaks_and_continues(n));
    put(nested_continuing(n));
    put(counter_wraps(n));
    put(condition_has_effects(n));
}
