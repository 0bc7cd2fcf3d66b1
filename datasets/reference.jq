# Makes reference.json from the result file of a scoring on one CPU. See docs/architecture.md.
if .scored_cases == null or .wrong_results != [] or any(.scored_cases[]; .threads != 1)
    or all(.scored_cases[]; .name | endswith("threads:all") | not) then
    error("this is not the result of run --score with one CPU in --pin")
else
    {
        suite_version: .context.suite_version,
        machine: .context.cpu,
        isa: .context.best_isa,
        compiler: .context.compiler,
        commit: .context.commit,
        date: .context.date,
        warnings: [.warnings[].text],
        rates: [.scored_cases[]
                | {key: "\(.workload)/size:\(.size)", value: (.undisturbed_items_per_second | round)}]
               | from_entries
    }
end
