// What both passes share. The host puts this before each of them; src/score/gpu/plan.rs fills it.

const THREADS = 256u;

// Workgroup memory for counts, in cells: with the sums below it stays within 16 KiB.
const LOCAL_CELLS = 4032u;

struct Job {
    // This piece of the data.
    rows: u32,
    shards: u32,
    // Stamped on every result, so that a dispatch which never ran cannot pass for one that did.
    batch: u32,
    // With one shard and one piece, small tables are scored without leaving the workgroup.
    fused: u32,
}

struct Candidate {
    first_digit: u32,
    digit_count: u32,
    // Cells of a dense table, or slots of a sparse one.
    cells: u32,
    sparse: u32,
    // Offsets into `tables`, `terms` and `results`.
    table: u32,
    terms: u32,
    term_count: u32,
    result: u32,
    // The plane that marks the rows to leave out, or NO_MASK.
    mask: u32,
}

const NO_MASK = 0xffffffffu;

// A result is these words, then the counts that were too large to look up.
const RESULT_LOW = 0u;
const RESULT_HIGH = 1u;
const RESULT_ROWS = 2u;
const RESULT_BATCH = 3u;
const RESULT_SPILLED = 4u;
const RESULT_WORDS = 5u;

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read> candidates: array<Candidate>;
@group(0) @binding(2) var<storage, read_write> tables: array<atomic<u32>>;
// Fixed-point terms as (low, high) words.
@group(0) @binding(3) var<storage, read> terms: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> results: array<u32>;

var<workgroup> totals: array<atomic<u32>, RESULT_WORDS>;

// One invocation's share of a score.
struct Share {
    low: u32,
    high: u32,
    rows: u32,
}

fn is_fused(candidate: Candidate) -> bool {
    return job.fused != 0u && candidate.sparse == 0u && candidate.cells <= LOCAL_CELLS;
}

// A barrier must follow before `add_cell`.
fn clear_totals(thread: u32) {
    if thread < RESULT_WORDS {
        atomicStore(&totals[thread], 0u);
    }
}

fn add_cell(share: ptr<function, Share>, candidate: Candidate, count: u32) {
    (*share).rows += count;
    if count >= candidate.term_count {
        results[candidate.result + RESULT_WORDS + atomicAdd(&totals[RESULT_SPILLED], 1u)] = count;
    } else if count != 0u {
        let term = terms[candidate.terms + count];
        (*share).low += term.x;
        (*share).high += term.y + u32((*share).low < term.x);
    }
}

// Every invocation of the workgroup must call this.
fn write_result(share: Share, candidate: Candidate, thread: u32) {
    if share.rows != 0u {
        let before = atomicAdd(&totals[RESULT_LOW], share.low);
        atomicAdd(&totals[RESULT_HIGH], share.high + u32(before + share.low < before));
        atomicAdd(&totals[RESULT_ROWS], share.rows);
    }
    workgroupBarrier();
    if thread < RESULT_WORDS {
        results[candidate.result + thread] = select(atomicLoad(&totals[thread]), job.batch, thread == RESULT_BATCH);
    }
}
