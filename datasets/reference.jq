# Makes reference.json from the result file of a whole, undisturbed run. See docs/architecture.md.
if .context.quick or .context.seed != "1" or .wrong_results != [] or .headline == null then
    error("this is not the result of a whole default run")
else
    {
        suite_version: .context.suite_version,
        machine: "\(.context.cpu), \(.context.usable_threads) threads",
        isa: .context.best_isa,
        compiler: .context.compiler,
        commit: .context.commit,
        date: .context.date,
        warnings: [.warnings[].text],
        rates: [.cases[] | select(.name | test("/isa:best/threads:(1|all)$"))
                | {key: .name, value: (.items_per_second | round)}] | from_entries
    }
end
