# Completion of texcost for fish.

function __texcost_complete --argument-names commands
    complete -c texcost -n "__fish_seen_subcommand_from $commands" $argv[2..-1]
end

complete -c texcost -f
complete -c texcost -l help -d 'Show help'
complete -c texcost -n __fish_use_subcommand -l version -d 'Show the version'
complete -c texcost -n __fish_use_subcommand -a run -d 'Measure an experiment'
complete -c texcost -n __fish_use_subcommand -a stats -d 'List the fetch sites of each kernel'
complete -c texcost -n __fish_use_subcommand -a init -d 'Print an experiment to fill in'
complete -c texcost -n __fish_use_subcommand -a report -d 'Show or merge saved results'
complete -c texcost -n __fish_use_subcommand -a selfcheck -d 'Measure kernels whose cost is known'
complete -c texcost -n __fish_use_subcommand -a capture -d 'Record a launch as an experiment'

__texcost_complete 'run stats init report capture' -F
__texcost_complete 'run stats report selfcheck' -l json -rF -d 'Write the result as JSON'
__texcost_complete 'run stats' -l arch -xa 'sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120' -d 'Architecture to compile for'
__texcost_complete 'run capture' -l out -xa '(__fish_complete_directories)' -d 'Output folder'
__texcost_complete 'stats init capture' -l kernel -x -d 'Kernel to use'
__texcost_complete 'stats init capture' -s I -xa '(__fish_complete_directories)' -d 'Add an include folder'
__texcost_complete 'stats init capture' -s D -x -d 'Define a macro'

__texcost_complete run -l set -x -d 'Replace the values of a sweep axis'
__texcost_complete run -l variants -xa 'texture dummy gmem cached' -d 'Variants to time'
__texcost_complete run -l cache -xa 'warm cold' -d 'State of the caches at each launch'
__texcost_complete 'run selfcheck' -l counters -d 'Also read the hardware counters'
__texcost_complete run -l all-sites -d 'Measure the cost of every site'
__texcost_complete run -l seed -x -d 'Seed of the order of the race'
__texcost_complete run -l dry-run -d 'Validate, compile and find sites, with no GPU'
__texcost_complete 'run selfcheck' -l device -x -d 'GPU to use'
__texcost_complete run -l timeout -x -d 'Seconds before a case counts as hung'
__texcost_complete run -l shard -x -d 'Run part I/N of the sweep'
__texcost_complete run -l resume -d 'Finish an interrupted sweep'
__texcost_complete run -l save-buffers -d 'Write the named buffers as .npy files'

__texcost_complete report -l html -rF -d 'Write an HTML report'
__texcost_complete report -l csv -rF -d 'Write a row for each case and variant'

__texcost_complete capture -l skip -x -d 'Launches to let pass first'
__texcost_complete capture -l max-size -x -d 'The most data to record, in MiB'
__texcost_complete capture -l source -rF -d 'Source of the kernel'

functions --erase __texcost_complete
