// How the threads of a team in attention/decode.wgsl trade what they hold for HEADS heads.
//
// A thread keeps the softmax of one head, its own, which is in its slot 0. Slot s holds head own ^ s, so
// a thread's partner at distance s has the same head in its slot 0, and no shuffle needs a choice of slots.

import package::attention::common::Octet;
import package::lib::team::{SHUFFLED, TEAM, THREADS, team_sum};

override HEADS: u32; // 1, 2 or 4

const_assert HEADS <= TEAM;

const THROUGH_MEMORY = HEADS > 1u && SHUFFLED < TEAM;

// Room for an octet for each head and thread. In between, the trades use it.
var<workgroup> room: array<vec4f, 2u * HEADS * THREADS>;

// What four keys do to a head's sum of values.
struct Update {
    decay: f32,
    weights: vec4f,
}

fn head_in(slot: u32, thread: u32) -> u32 {
    return (thread % HEADS) ^ slot;
}

fn share_octet(head: u32, thread: u32, octet: Octet) {
    room[2u * head * THREADS + thread] = octet.low;
    room[(2u * head + 1u) * THREADS + thread] = octet.high;
}

fn shared_octet(head: u32, thread: u32) -> Octet {
    return Octet(room[2u * head * THREADS + thread], room[(2u * head + 1u) * THREADS + thread]);
}

// The team's sum for the thread's own head. A call of spread must come before the next.
fn own_sum(slots: array<vec4f, HEADS>, thread: u32) -> vec4f {
    @if(HEADS == 1u) {
        return team_sum(slots[0], thread);
    } @elif(THROUGH_MEMORY) {
        @unroll for (var slot = 0u; slot < HEADS; slot++) {
            room[thread * HEADS + head_in(slot, thread)] = slots[slot];
        }
        workgroupBarrier();
        var sum = vec4f();
        for (var member = 0u; member < TEAM; member++) {
            sum += room[(thread - thread % TEAM + member) * HEADS + head_in(0u, thread)];
        }
        return sum;
    } @else {
        var sums = slots;
        @unroll for (var distance = 1u; distance < TEAM; distance *= 2u) {
            @unroll for (var slot = 0u; slot < HEADS; slot += 2u * distance) {
                sums[slot] += subgroupShuffleXor(sums[(slot + distance) % HEADS], distance);
            }
        }
        return sums[0];
    }
}

// The update of each slot, from that of each thread's own head.
fn spread(own: Update, thread: u32) -> array<Update, HEADS> {
    var slots: array<Update, HEADS>;
    slots[0] = own;
    @if(THROUGH_MEMORY) {
        share_octet(HEADS - 1u, thread, Octet(vec4f(own.decay), own.weights));
        workgroupBarrier();
    }
    @unroll for (var slot = 1u; slot < HEADS; slot++) {
        @if(THROUGH_MEMORY) {
            let theirs = shared_octet(HEADS - 1u, thread ^ slot);
            slots[slot] = Update(theirs.low.x, theirs.high);
        } @else {
            slots[slot] = Update(subgroupShuffleXor(own.decay, slot), subgroupShuffleXor(own.weights, slot));
        }
    }
    return slots;
}
