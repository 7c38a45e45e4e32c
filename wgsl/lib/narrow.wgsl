// Makes left operands of f32 results of any size: each row is divided by a power of two into the top of f16's range.

import package::lib::fragment::{Elements, Left, RESULT_COLUMNS, RESULT_LENGTH, RESULT_ROWS, left_from, row_max};
import package::lib::numbers::{f16_excess, power_of_two};

alias PerRow = array<f32, RESULT_ROWS>;

fn raise_peaks(peaks: ptr<function, PerRow>, elements: Elements) {
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        (*peaks)[i / RESULT_COLUMNS] = max((*peaks)[i / RESULT_COLUMNS], abs(elements[i]));
    }
}

struct RowScales {
    shrink: PerRow,
    restore: PerRow,
}

fn scales_for(peaks: PerRow) -> RowScales {
    var scales: RowScales;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        let excess = f16_excess(row_max(peaks[r]));
        scales.shrink[r] = power_of_two(-excess);
        scales.restore[r] = power_of_two(excess);
    }
    return scales;
}

fn narrow(elements: Elements, scales: RowScales, thread: u32) -> Left {
    var shrunk: Elements;
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        shrunk[i] = elements[i] * scales.shrink[i / RESULT_COLUMNS];
    }
    return left_from(shrunk, thread);
}

override CHUNK_FRAGMENTS: u32;

// Results that lie side by side, and so share their rows.
alias Strip = array<Elements, CHUNK_FRAGMENTS>;

struct NarrowStrip {
    fragments: array<Left, CHUNK_FRAGMENTS>,
    restore: PerRow,
}

fn narrow_strip(strip: Strip, thread: u32) -> NarrowStrip {
    var peaks: PerRow;
    @unroll for (var i = 0u; i < CHUNK_FRAGMENTS; i++) {
        raise_peaks(&peaks, strip[i]);
    }
    let scales = scales_for(peaks);
    var narrowed: NarrowStrip;
    narrowed.restore = scales.restore;
    @unroll for (var i = 0u; i < CHUNK_FRAGMENTS; i++) {
        narrowed.fragments[i] = narrow(strip[i], scales, thread);
    }
    return narrowed;
}
