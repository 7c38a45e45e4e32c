import package::lib::results::{begin, put};

var<private> calls: i32;

fn classify(n: i32) -> i32 {
    if n < 3 { return 10; } else if n % 2 == 0 { return 20; } else { return 30; }
}

fn collatz_steps(start: i32) -> i32 {
    var n = start;
    var steps = 0;
    while n > 1 {
        if n % 2 == 0 { n /= 2; } else { n = 3 * n + 1; }
        steps++;
    }
    return steps;
}

fn first_square_above(n: i32) -> i32 {
    for (var i = 0; i < 100; i++) {
        if i * i > n { return i * i; }
    }
    return -1;
}

fn continuing_sees_the_body(n: i32) -> i32 {
    var i = 0;
    var sum = 0;
    loop {
        let step = i % 3 + 1;
        if i % 2 == 1 { continue; }
        sum += i;
        continuing {
            i += step;
            sum += 100;
            break if i > n;
        }
    }
    return sum;
}

fn switch_in_loop(n: i32) -> i32 {
    var sum = 0;
    for (var i = -1; i < n; i++) {
        switch i % 5 {
            case -1: { sum += 7; }
            case 0, 2: { continue; }
            case 1: {
                if i > 10 { break; }
                sum += 1000;
            }
            case 3, default: {
                if i == 19 { return -sum; }
                sum += i;
            }
        }
        sum += 10;
    }
    return sum;
}

fn nested_loops(n: i32) -> i32 {
    var sum = 0;
    for (var i = 0; i < n; i++) {
        var fresh: i32;
        for (var j = 0; ; j++) {
            if j == i { break; }
            if j % 2 == 0 { continue; }
            fresh += j;
        }
        if fresh > 50 { break; }
        sum += fresh;
    }
    return sum;
}

fn noted(digit: i32, result: bool) -> bool {
    calls = calls * 10 + digit;
    return result;
}

fn short_circuits(n: i32) -> i32 {
    calls = 0;
    let result = (noted(1, n % 2 == 0) && noted(2, n % 3 == 0)) || (noted(3, n % 5 != 0) && noted(4, n > 9));
    return select(-calls, calls, result);
}

fn counted() -> i32 {
    calls++;
    return calls;
}

fn left_to_right() -> i32 {
    calls = 0;
    var slots = array(0, 0, 0, 0);
    slots[counted()] += 10 * counted();
    return slots[1] + 100 * (counted() - 2 * counted());
}

fn shadows(n: i32) -> i32 {
    var x = n;
    {
        let x = x * 2;
        if x > 10 {
            var x = x + 1;
            x *= 3;
            return x;
        }
    }
    return x;
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    begin(thread);
    put(classify(n));
    put(collatz_steps(n));
    put(first_square_above(n));
    put(continuing_sees_the_body(n));
    put(switch_in_loop(n));
    put(nested_loops(n));
    put(short_circuits(n));
    put(left_to_right());
    put(shadows(n));
    put(i32(n > 3 && n < 9) + 2 * i32(n < 3 || n > 9));
    if n % 4 == 0 { return; }
    put(n);
}
