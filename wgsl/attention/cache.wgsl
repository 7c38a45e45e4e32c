// Keys and values in either format, read an octet at a time. Loading and decoding
// are separate steps, so that a kernel can do other work while a load is under way.

import package::attention::common::{Octet, heads_per_key};
@if(CODED) import package::attention::cache_turbo as format;
@else import package::attention::cache_f16 as format;

override BITS: u32; // of a TurboQuant code, or 0 for f16

const CODED = BITS > 0u;

alias Stored = format::Stored;
alias Starts = format::Starts;

// Every thread of the workgroup must call this before it decodes.
fn prepare_decoding(thread: u32) {
    @if(CODED) {
        package::turbo::codebook::fill_centroids(thread);
        workgroupBarrier();
    }
}

// Where a query head's keys and values start. Give an octet here or to the loads, and 0 to the other.
fn cache_starts(sequence: u32, head: u32, octet: u32) -> Starts {
    return format::starts_of(vec3u(sequence, 0u, head / heads_per_key), octet);
}

fn key_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    return format::key_octet(starts, key, octet);
}

fn value_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    return format::value_octet(starts, key, octet);
}

// An octet is its scale times these values. A kernel may find it cheaper to scale what it makes of them.
fn unscaled(stored: Stored) -> Octet {
    return format::unscaled(stored);
}

// The four octets from a multiple of four on have the same scale.
fn scale_of(stored: Stored) -> f32 {
    return format::scale_of(stored);
}

fn widened(stored: Stored) -> Octet {
    let octet = unscaled(stored);
    return Octet(octet.low * scale_of(stored), octet.high * scale_of(stored));
}

// The octet as pairs of f16.
fn halves(stored: Stored) -> vec4u {
    return format::halves(stored);
}
