"""Small programs whose answers can be worked out on paper, or whose change can be made."""

from accuracy.case import GCC, Case

HALVES = {"serial_setup": 0.5, "parallel_solve": 0.5}
OPENMP: dict[str, tuple[str, dict[str, str]]] = {
    "passive": (GCC, {"OMP_WAIT_POLICY": "passive"}),
    "default": (GCC, {}),
    "active": (GCC, {"OMP_WAIT_POLICY": "active"}),
    "llvm": ("clang -O2 -g -fomit-frame-pointer -fopenmp", {}),
}

CASES = [
    *(Case(f"amdahl-{name}", "amdahl.c", compiler, env=env, path=HALVES, wall=HALVES,
           speedups={"serial_setup": 2}, scales=name == "passive")
      for name, (compiler, env) in OPENMP.items()),
    *(Case(f"imbalance-{name}", "imbalance.c", compiler, env=env,
           path={"heavy_block": 1, "light_block": 0}, wall={"heavy_block": 0.7, "light_block": 0.3},
           speedups={"heavy_block": 4, "light_block": 2})
      for name, (compiler, env) in OPENMP.items()),
    *(Case(f"fine-{name}", "fine_grained.c", OPENMP[name][0], path=HALVES, wall=HALVES,
           speedups={"serial_setup": 2})
      for name in ("default", "llvm")),
    Case("ranks", "ranks.c", "mpicc.mpich -O2 -g", command="mpiexec.mpich -n 2 {program}",
         path={"heavy_block": 0.95, "light_block": 0},
         wall={"heavy_block": 0.68, "light_block": 0.29}, speedups={"heavy_block": 4}),
    Case("pipeline", "pipeline.c", path={"store_item": 0.99, "parse_item": 0},
         speedups={"store_item": 4, "parse_item": 4}, scales=True),
    Case("lock", "lock.c", path={"update_shared": 0.98, "prepare_private": 0},
         speedups={"update_shared": 2, "prepare_private": 2}),
    Case("bystander", "bystander.c",
         path={"await_reply": 0.5, "handle_reply": 0.5, "busy_bystander": 0},
         speedups={"handle_reply": 2, "busy_bystander": 2}),
    Case("runner-up", "runner_up.c", path={"longer_branch": 1, "shorter_branch": 0},
         speedups={"longer_branch": 2}, scales=True),
    Case("timed-wait", "timed_wait.c", path={"compress_block": 0.88, "write_index": 0.12},
         speedups={"compress_block": 4}),
    Case("crowded", "crowded.c", path={"load_input": 0.3},
         speedups={"small_task": 2, "load_input": 3}, scales=True),
]

TEAMS = {"gnu": GCC, "llvm": OPENMP["llvm"][0]}
JVM = ("-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
       "-XX:CompileCommand=dontinline,Orders::* -XX:CompileThresholdScaling=0.02")
PYTHON = "/usr/bin/python3 {programs}/"

for name, compiler in TEAMS.items():
    CASES += [
        Case(f"omp-dynamic-{name}", "dynamic.c", compiler,
             speedups={"big_item": 2, "small_item": 2}, teams={1: 1800, 2: 900, 8: 720}),
        Case(f"omp-tasks-{name}", "tasks.c", compiler,
             speedups={"long_task": 2, "short_task": 1.5}, teams={1: 1800, 64: 600}),
        Case(f"omp-wavefront-{name}", "wavefront.c", compiler,
             speedups={"relax_block": 2}, teams={1: 1080, 8: 330}),
        Case(f"omp-critical-{name}", "critical.c", compiler,
             speedups={"score_item": 8}, teams={2: 500, 4: 253, 64: 204}),
        Case(f"omp-few-items-{name}", "few_items.c", compiler,
             teams={2: 700, 4: 500, 8: 400, 64: 300}),
        Case(f"omp-false-sharing-{name}", "false_sharing.c", compiler,
             inflates=["private_part", "count_shared"]),
    ]

CASES += [
    Case("pool-stealing", "stealing.cc", "g++ -O2 -g", libraries="-ltbb",
         speedups={"long_task": 2, "short_task": 1.5}),
    Case("pool-shared-queue", "shared_queue.c", speedups={"big_item": 2, "small_item": 2}),
    Case("polling", "polling.c", path={"render_page": 0.69, "store_page": 0.3},
         speedups={"render_page": 2}),
    Case("pool-blas", "blas_caller.c", libraries="-lopenblas",
         path={"solve_step": 0.98}, speedups={"solve_step": 2}),
    Case("periodic-ticker", "ticker.c", path={"compute": 0.97}, speedups={"compute": 2}),
    Case("periodic-safepoint", "safepoint.c", path={"compute": 0.99},
         speedups={"compute": 2}),
    Case("omp-flush", "flush_turns.c", path={"sweep_plane": 0.98},
         wall={"sweep_plane": 0.98, "await_turn": 0}, speedups={"sweep_plane": 2}),
    *(Case(f"omp-overhead-{which}", "overheads.c", command=f"{{program}} {which}",
           advice=advice)
      for which, advice in {"memory": ("memory_churn", "advance_mesh"),
                            "tasks": ("parallel_overhead", "count_paths"),
                            "regions": ("parallel_overhead", "scale_row"),
                            "atomic": ("shared_memory_contention", "sum_weights")}.items()),
    *(Case(f"mpi-{which}", "messages.c", "mpicc.mpich -O2 -g",
           command=f"mpiexec.mpich -n 2 {{program}} {which}", advice=advice)
      for which, advice in {"latency": ("communication", "sum_residuals"),
                            "late": ("late_sender", "exchange_halo")}.items()),
    Case("build-straggler", command="sh {programs}/straggler.sh", advice=("job_order", "")),
    Case("build-chain", command="ninja -j2 -f {programs}/chain.ninja",
         jobs={1: 4200, 16: 2100}),
    Case("java-orders", command=f"java {JVM} -cp . Orders",
         prepare="javac -d . {programs}/Orders.java", path={"Orders.loadOrders": 0.26},
         speedups={"loadOrders": 3}, advice=("lock_contention", "Orders.")),
    Case("timeout", "ticker.c", command="sh -c 'timeout 1 {program} || true'",
         path={"compute": 0.97}),
    Case("python-gil", command=PYTHON + "gil.py",
         wall={"parse_records": 0.425, "index_records": 0.285, "write_summary": 0.235},
         speedups={"index_records": 2}),
    Case("python-processes", command=PYTHON + "process_pool.py",
         path={"load_table": 0.28, "fit_large": 0.65, "fit_small": 0}, speedups={"fit_large": 4}),
]
