// First pass. Workgroup (i, j) counts candidate i over row shard j and adds to its table.

// One four-bit plane of a column, and what it weighs in the two words of a cell's index.
struct Digit {
    plane: u32,
    low_stride: u32,
    high_stride: u32,
}

@group(0) @binding(5) var<storage, read> digits: array<Digit>;
// Plane after plane, eight rows to a word.
@group(0) @binding(6) var<storage, read> data: array<u32>;

var<workgroup> local_table: array<atomic<u32>, LOCAL_CELLS>;

fn data_words() -> u32 {
    return (job.rows + 7u) / 8u;
}

// Bit 4r is set if row r of the word is left out, or lies past the end.
fn skipped_rows(candidate: Candidate, word: u32) -> u32 {
    let rows = job.rows - word * 8u;
    var skipped = select(0u, 0xffffffffu << (4u * (rows & 7u)), rows < 8u);
    if candidate.mask != NO_MASK {
        skipped |= data[candidate.mask * data_words() + word];
    }
    return skipped;
}

// Cells fit in 16 bits here, so each multiplication serves two rows.
fn count_locally(candidate: Candidate, word: u32, copies: u32, copy: u32) {
    var pairs = vec4(0u);
    for (var d = 0u; d < candidate.digit_count; d++) {
        let digit = digits[candidate.first_digit + d];
        let packed = vec4(data[digit.plane * data_words() + word]);
        pairs += ((packed >> vec4(0u, 4u, 8u, 12u)) & vec4(0x000f000fu)) * digit.low_stride;
    }
    let skipped = skipped_rows(candidate, word);
    let first = (pairs & vec4(0xffffu)) * copies + copy;
    let second = (pairs >> vec4(16u)) * copies + copy;
    for (var row = 0u; row < 4u; row++) {
        if (skipped & (1u << (4u * row))) == 0u {
            atomicAdd(&local_table[first[row]], 1u);
        }
        if (skipped & (0x10000u << (4u * row))) == 0u {
            atomicAdd(&local_table[second[row]], 1u);
        }
    }
}

// Whether `tables[at]` holds `key`, after taking it if it was free.
fn claim(at: u32, key: u32) -> bool {
    var held = 0u;
    while held == 0u {
        let attempt = atomicCompareExchangeWeak(&tables[at], 0u, key);
        held = select(attempt.old_value, key, attempt.exchanged);
    }
    return held == key;
}

// A sparse table is its counts, then the low words of its keys, then the high words. Each word
// is written once, so rows of one cell all stop at the same slot.
fn find_slot(candidate: Candidate, key: vec2<u32>) -> u32 {
    var hash = key.x * 0x9e3779b1u + key.y * 0x85ebca6bu;
    hash = (hash ^ (hash >> 15u)) * 0xc2b2ae35u;
    var slot = (hash ^ (hash >> 13u)) % candidate.cells;
    loop {
        let low = candidate.table + candidate.cells + slot;
        if claim(low, key.x + 1u) {
            if claim(low + candidate.cells, key.y + 1u) {
                break;
            }
        }
        slot = (slot + 1u) % candidate.cells;
    }
    return slot;
}

fn count_globally(candidate: Candidate, word: u32) {
    let skipped = skipped_rows(candidate, word);
    for (var row = 0u; row < 8u; row++) {
        if (skipped & (1u << (4u * row))) != 0u {
            continue;
        }
        var key = vec2(0u);
        for (var d = 0u; d < candidate.digit_count; d++) {
            let digit = digits[candidate.first_digit + d];
            let value = (data[digit.plane * data_words() + word] >> (4u * row)) & 15u;
            key += value * vec2(digit.low_stride, digit.high_stride);
        }
        var slot = key.x;
        if candidate.sparse != 0u {
            slot = find_slot(candidate, key);
        }
        atomicAdd(&tables[candidate.table + slot], 1u);
    }
}

@compute @workgroup_size(THREADS)
fn count(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let candidate = candidates[group.x];
    let shard_words = (data_words() + job.shards - 1u) / job.shards;
    let end = min((group.y + 1u) * shard_words, data_words());
    let is_local = candidate.sparse == 0u && candidate.cells <= LOCAL_CELLS;
    let local_cells = select(0u, candidate.cells, is_local);
    // Skewed data sends most rows to a few cells. Copies of the table spread those atomics over
    // the memory banks; more copies than the shard has words would cost more to clear than they save.
    let copies = 1u << firstLeadingBit(clamp(min(LOCAL_CELLS, 2u * shard_words) / candidate.cells, 1u, 32u));

    clear_totals(thread);
    for (var cell = thread; cell < local_cells * copies; cell += THREADS) {
        atomicStore(&local_table[cell], 0u);
    }
    workgroupBarrier();

    for (var word = group.y * shard_words + thread; word < end; word += THREADS) {
        if is_local {
            count_locally(candidate, word, copies, thread & (copies - 1u));
        } else {
            count_globally(candidate, word);
        }
    }
    workgroupBarrier();

    var share = Share();
    for (var cell = thread; cell < local_cells; cell += THREADS) {
        var total = 0u;
        for (var copy = 0u; copy < copies; copy++) {
            total += atomicLoad(&local_table[cell * copies + ((copy + thread) & (copies - 1u))]);
        }
        if is_fused(candidate) {
            add_cell(&share, candidate, total);
        } else if total != 0u {
            atomicAdd(&tables[candidate.table + cell], total);
        }
    }
    if is_fused(candidate) {
        write_result(share, candidate, thread);
    }
}
