// Second pass. Workgroup i turns the table of candidate i into its score.

@compute @workgroup_size(THREADS)
fn score(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let candidate = candidates[group.x];
    if is_fused(candidate) {
        return;
    }
    clear_totals(thread);
    workgroupBarrier();

    var share = Share();
    for (var cell = thread; cell < candidate.cells; cell += THREADS) {
        add_cell(&share, candidate, atomicLoad(&tables[candidate.table + cell]));
    }
    write_result(share, candidate, thread);
}
