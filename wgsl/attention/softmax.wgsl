// What the strips of a subgroup of attention/matrix.wgsl do with the keys and values that are staged.

import package::attention::common::{HIDDEN, visible_keys};
import package::attention::stream::{KEY_FRAGMENTS, PART_FRAGMENTS, WIDTH_FRAGMENTS, staged_keys, staged_values};
import package::attention::strip::{PARKED, PerRow, STRIPS, Strip, parked_queries, strip_start};
import package::lib::fragment::{
    Elements, FRAGMENT_N, Left, RESULT_COLUMNS, RESULT_LENGTH, RESULT_ROWS, Result, elements_of, left_from, result_cells, result_from, row_max,
};

alias Strips = array<Strip, STRIPS>;
alias Scores = array<array<Elements, KEY_FRAGMENTS>, STRIPS>;

// How far a score may pass its row's maximum. Its weight, 2^HEADROOM, still fits f16.
const HEADROOM = 15.0;

fn multiply_keys(strips: ptr<function, Strips>, thread: u32) -> Scores {
    var products: array<array<Result, KEY_FRAGMENTS>, STRIPS>;
    @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
        var queries: array<Left, STRIPS>;
        @unroll for (var s = 0u; s < STRIPS; s++) {
            @if(d < PARKED) queries[s] = parked_queries(s, d, thread);
            @else queries[s] = (*strips)[s].queries[d];
        }
        @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
            let keys = staged_keys(j, d);
            @unroll for (var s = 0u; s < STRIPS; s++) {
                products[s][j] = subgroupMatrixMultiplyAccumulate(queries[s], keys, products[s][j]);
            }
        }
    }
    var scores: Scores;
    @unroll for (var s = 0u; s < STRIPS; s++) {
        @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
            scores[s][j] = elements_of(products[s][j], thread);
        }
    }
    return scores;
}

// The corner is the workgroup's first query and the first staged key.
fn hide(scores: ptr<function, Scores>, sequence: u32, corner: vec2u, count: u32, thread: u32) {
    let cells = result_cells(thread);
    @unroll for (var s = 0u; s < STRIPS; s++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let at = corner + cells[i];
            let visible = visible_keys(sequence, at.x + strip_start(s, thread), count);
            @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
                (*scores)[s][j][i] = select(HIDDEN, (*scores)[s][j][i], at.y + j * FRAGMENT_N < visible);
            }
        }
    }
}

// The largest of this lane's scores in each of its rows of a strip.
fn lane_peaks(scores: array<Elements, KEY_FRAGMENTS>) -> PerRow {
    var peaks: PerRow;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        peaks[r] = scores[0][r * RESULT_COLUMNS];
        @unroll for (var i = 1u; i < KEY_FRAGMENTS * RESULT_COLUMNS; i++) {
            peaks[r] = max(peaks[r], scores[i / RESULT_COLUMNS][r * RESULT_COLUMNS + i % RESULT_COLUMNS]);
        }
    }
    return peaks;
}

// Whether this lane has a score that cannot be weighed until its row's maximum is raised.
fn outgrows_maxima(strips: ptr<function, Strips>, scores: Scores) -> bool {
    var outgrows = false;
    @unroll for (var s = 0u; s < STRIPS; s++) {
        let peaks = lane_peaks(scores[s]);
        @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
            outgrows |= (peaks[r] - (*strips)[s].maxima[r]) * (*strips)[s].scales[r] > HEADROOM;
        }
    }
    return outgrows;
}

// Raises the maxima to cover the scores, and rescales what has been summed under the old ones.
fn raise_maxima(strips: ptr<function, Strips>, scores: Scores, thread: u32) {
    @unroll for (var s = 0u; s < STRIPS; s++) {
        let peaks = lane_peaks(scores[s]);
        var decay: PerRow;
        @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
            let maximum = max((*strips)[s].maxima[r], row_max(peaks[r]));
            decay[r] = exp2(((*strips)[s].maxima[r] - maximum) * (*strips)[s].scales[r]);
            (*strips)[s].maxima[r] = maximum;
            (*strips)[s].totals[r] *= decay[r];
        }
        @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
            var elements = elements_of((*strips)[s].output[d], thread);
            @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                elements[i] *= decay[i / RESULT_COLUMNS];
            }
            (*strips)[s].output[d] = result_from(elements, thread);
        }
    }
}

fn add_values(strips: ptr<function, Strips>, scores: Scores, thread: u32) {
    var weights: array<array<Left, KEY_FRAGMENTS>, STRIPS>;
    var sums: array<PerRow, STRIPS>;
    @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
        @unroll for (var s = 0u; s < STRIPS; s++) {
            var elements: Elements;
            @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                const R = i / RESULT_COLUMNS;
                elements[i] = exp2((scores[s][j][i] - (*strips)[s].maxima[R]) * (*strips)[s].scales[R]);
                @if(j == 0u && i % RESULT_COLUMNS == 0u) sums[s][R] = elements[i];
                @else sums[s][R] += elements[i];
            }
            weights[s][j] = left_from(elements, thread);
        }
    }
    @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
        @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
            let values = staged_values(j, d);
            @unroll for (var s = 0u; s < STRIPS; s++) {
                (*strips)[s].output[d] = subgroupMatrixMultiplyAccumulate(weights[s][j], values, (*strips)[s].output[d]);
            }
        }
    }
    @unroll for (var i = 0u; i < STRIPS * RESULT_ROWS; i++) {
        (*strips)[i / RESULT_ROWS].totals[i % RESULT_ROWS] += sums[i / RESULT_ROWS][i % RESULT_ROWS];
    }
}
