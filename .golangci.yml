version: "2"
run:
  allow-parallel-runners: true
formatters:
  enable: [gofmt]
linters:
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, io.WriteString]
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|os\.(Stdin|Stdout|Stderr|Exit))$
          msg: the core never prints or reads a terminal; emit an event
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|Getwd|Chdir|Setenv|UserHomeDir)|filepath\.Abs|exec\.LookPath)$
          msg: the environment and working folder are passed in
        - pattern: ^exec\.Command(Context)?$
          msg: every process starts through a proc.Runner
    # The layer rule: imports point down the list in docs/architecture.md.
    # Each rule keeps one layer out of all the layers below it.
    depguard:
      rules:
        clients:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server}/**"]
          deny:
            - {pkg: belay/internal/cli, desc: clients are the top layer}
            - {pkg: belay/internal/tui, desc: clients are the top layer}
            - {pkg: charm.land/bubble, desc: only the terminal interface draws}
            - {pkg: github.com/spf13/cobra, desc: only the command line parses flags}
        app:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server,runs,app}/**"]
          deny:
            - {pkg: belay/internal/app, desc: it is a higher layer}
        workflow:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server,runs,app,workflow}/**"]
          deny:
            - {pkg: belay/internal/workflow, desc: it is a higher layer}
        agent:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server,runs,app,workflow,agent}/**"]
          deny:
            - {pkg: belay/internal/agent, desc: it is a higher layer}
        steps:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server,runs,app,workflow,agent,prompt,dispatch,gate,route}/**"]
          deny:
            - {pkg: belay/internal/prompt, desc: it is a higher layer}
            - {pkg: belay/internal/dispatch, desc: it is a higher layer}
            - {pkg: belay/internal/gate, desc: it is a higher layer}
            - {pkg: belay/internal/route, desc: it is a higher layer}
        tools:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,tui,acp,server,runs,app,workflow,agent,prompt,dispatch,gate,route,tool}/**"]
          deny:
            - {pkg: belay/internal/tool, desc: it is a higher layer}
        features:
          files: ["**/internal/{session,checkpoint,sandbox,model,workspace,git,trust,secret,config,store,event,proc,disk}/**", "!$test", "!**/internal/tool/**"]
          deny:
            - {pkg: belay/internal/memory, desc: it is a higher layer}
            - {pkg: belay/internal/trail, desc: it is a higher layer}
            - {pkg: belay/internal/project, desc: it is a higher layer}
            - {pkg: belay/internal/skill, desc: it is a higher layer}
            - {pkg: belay/internal/worktree, desc: it is a higher layer}
            - {pkg: belay/internal/board, desc: it is a higher layer}
            - {pkg: belay/internal/mcp, desc: it is a higher layer}
            - {pkg: belay/internal/hook, desc: it is a higher layer}
            - {pkg: belay/internal/policy, desc: it is a higher layer}
            - {pkg: belay/internal/trace, desc: it is a higher layer}
        services:
          files: ["**/internal/{workspace,git,trust,secret,config,store,event,proc,disk}/**", "!$test", "!**/internal/tool/**"]
          deny:
            - {pkg: belay/internal/session, desc: it is a higher layer}
            - {pkg: belay/internal/checkpoint, desc: it is a higher layer}
            - {pkg: belay/internal/sandbox, desc: it is a higher layer}
            - {pkg: belay/internal/model, desc: it is a higher layer}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go$|^cmd/|^bench/|^internal/proc/|^internal/testkit/)
        linters: [forbidigo]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
