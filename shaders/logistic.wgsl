// Workgroup (i, j) adds up the log likelihood and its gradient for chain j over shard i of the rows.
// Its twin is src/classify/likelihood/cpu.rs.

const THREADS = 64u;
const BLOCK_ROWS = 256u;
const MOST_OUTPUTS = 60u;

struct Job {
    // Of this piece of the data, in strips of THREADS rows.
    strips: u32,
    strips_per_shard: u32,
    columns: u32,
    // One for two classes, of which the first has the score 0.
    outputs: u32,
    // Where this piece's results start.
    first_result: u32,
    // Stamped on every result, so that a dispatch which never ran cannot pass for one that did.
    batch: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
// Block by block: each column, then each row's class, or -1 where there is no row.
@group(0) @binding(1) var<storage, read> data: array<f32>;
@group(0) @binding(2) var<storage, read> coefficients: array<f32>;
// For each workgroup: the batch, each thread's log likelihood, and the gradient.
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

// By output and row: first the score, and then the residual.
var<workgroup> cells: array<f32, MOST_OUTPUTS * THREADS>;

// Returns the row's log likelihood, and leaves its residuals in `cells`.
fn fit_row(start: u32, chain: u32, thread: u32) -> f32 {
    let label = i32(data[start + job.columns * BLOCK_ROWS]);
    let has_base = job.outputs == 1u;
    var top = select(-3e38, 0.0, has_base);
    for (var output = 0u; output < job.outputs; output++) {
        let own = (chain * job.outputs + output) * job.columns;
        var score = 0.0;
        for (var column = 0u; column < job.columns; column++) {
            score += data[start + column * BLOCK_ROWS] * coefficients[own + column];
        }
        cells[output * THREADS + thread] = score;
        top = max(top, score);
    }
    var total = select(0.0, exp(-top), has_base);
    for (var output = 0u; output < job.outputs; output++) {
        total += exp(cells[output * THREADS + thread] - top);
    }
    var observed = 0.0;
    for (var output = 0u; output < job.outputs; output++) {
        let score = cells[output * THREADS + thread];
        let is_observed = label == i32(output) + i32(has_base);
        observed = select(observed, score, is_observed);
        cells[output * THREADS + thread] = f32(is_observed) - exp(score - top) / total;
    }
    return select(observed - top - log(total), 0.0, label < 0);
}

@compute @workgroup_size(THREADS)
fn logistic(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let size = job.outputs * job.columns;
    let result = job.first_result + (group.x * grid.y + group.y) * (1u + THREADS + size);
    let first = group.x * job.strips_per_shard;
    var log_likelihood = 0.0;
    for (var strip = first; strip < min(first + job.strips_per_shard, job.strips); strip++) {
        let row = strip * THREADS;
        let start = row / BLOCK_ROWS * (job.columns + 1u) * BLOCK_ROWS + row % BLOCK_ROWS;
        log_likelihood += fit_row(start + thread, group.y, thread);
        workgroupBarrier();
        for (var index = thread; index < size; index += THREADS) {
            let values = start + index % job.columns * BLOCK_ROWS;
            let residuals = index / job.columns * THREADS;
            var sum = 0.0;
            for (var other = 0u; other < THREADS; other++) {
                sum += data[values + other] * cells[residuals + other];
            }
            let place = result + 1u + THREADS + index;
            results[place] = sum + select(results[place], 0.0, strip == first);
        }
        workgroupBarrier();
    }
    results[result + 1u + thread] = log_likelihood;
    if thread == 0u {
        results[result] = f32(job.batch);
    }
}
