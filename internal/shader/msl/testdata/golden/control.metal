#include <metal_stdlib>

using namespace metal;

inline int both_arms_return(int x) {
    if (x > 0) {
        return 1;
    } else {
        return 2;
    }
}

inline int every_case_returns(int x) {
    switch (x) {
        case -1: case 1: {
            return 1;
        }
        case 2: default: {
            return 2;
        }
    }
}

inline int only_returns(int x, device int* data) {
    int i = x;
    while (true) {
        if (data[i] == 0) {
            return i;
        }
        i = int(uint(i) + 1u);
    }
    return 0;
}

inline void never_continues(int x, device int* data) {
    while (true) {
        const int next = data[x];
        if (next > 0) {
            break;
        } else {
            return;
        }
    }
}

inline void nests(int x, device int* data) {
    for (int i = 0; i < x && data[i] != 0; i = int(uint(i) + 1u)) {
        switch (data[i]) {
            case 0: {
                continue;
            }
            case 1: {
                if (x == 3) {
                    break;
                }
                break;
            }
            case 2: {
                while (data[0] < 4 || data[1] < 4) {
                    data[0] = int(uint(data[0]) + 1u);
                }
                break;
            }
            default: {
                break;
            }
        }
        while (true) {
            const int seen = data[i];
            do {
                if (seen == 5) {
                    continue;
                }
            } while (false);
            if (seen > 1) {
                data[i] = int(uint(data[i]) - 1u);
            }
            if (seen < 3 || (data[1] > 0 && data[2] > 0)) {
                break;
            }
        }
    }
}

[[max_total_threads_per_threadgroup(1)]]
kernel void main_(
    device int* data [[buffer(1)]]
) {
    const int x = data[0];
    if (x == 1) {
    } else if (x == 2) {
        return;
    }
    both_arms_return(x);
    data[1] = int(uint(every_case_returns(x)) + uint(only_returns(x, data)));
    never_continues(x, data);
    nests(x, data);
}
