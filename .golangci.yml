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
    # The layer rule: imports point down the table in docs/architecture.md. Each
    # rule keeps one row out of all below it, and out of any package with no row.
    depguard:
      rules:
        clients:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server}/**"]
          deny:
            - {pkg: belay/internal/cli, desc: it is a higher layer}
            - {pkg: belay/internal/acp, desc: it is a higher layer}
            - {pkg: belay/internal/tui, desc: it is a higher layer}
            - {pkg: belay/internal/server, desc: it is a higher layer}
            - {pkg: charm.land/bubble, desc: only the terminal interface draws}
            - {pkg: github.com/spf13/cobra, desc: only the command line parses flags}
        runs:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo}/**"]
          deny:
            - {pkg: belay/internal/runs, desc: it is a higher layer}
            - {pkg: belay/internal/client, desc: it is a higher layer}
            - {pkg: belay/internal/dashboard, desc: it is a higher layer}
            - {pkg: belay/internal/demo, desc: it is a higher layer}
        app:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app}/**"]
          deny:
            - {pkg: belay/internal/app, desc: it is a higher layer}
        workflow:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow}/**"]
          deny:
            - {pkg: belay/internal/workflow, desc: it is a higher layer}
        agent:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent}/**"]
          deny:
            - {pkg: belay/internal/agent, desc: it is a higher layer}
        steps:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent,prompt,dispatch,gate,route}/**"]
          deny:
            - {pkg: belay/internal/prompt, desc: it is a higher layer}
            - {pkg: belay/internal/dispatch, desc: it is a higher layer}
            - {pkg: belay/internal/gate, desc: it is a higher layer}
            - {pkg: belay/internal/route, desc: it is a higher layer}
        tools:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent,prompt,dispatch,gate,route,tool}/**"]
          deny:
            - {pkg: belay/internal/tool, desc: it is a higher layer}
        features:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent,prompt,dispatch,gate,route,tool,policy,trail,peer,hook,board,worktree,schemadiff,memory,skill,role,project,mcp,trace,update}/**"]
          deny:
            - {pkg: belay/internal/policy, desc: it is a higher layer}
            - {pkg: belay/internal/trail, desc: it is a higher layer}
            - {pkg: belay/internal/peer, desc: it is a higher layer}
            - {pkg: belay/internal/hook, desc: it is a higher layer}
            - {pkg: belay/internal/board, desc: it is a higher layer}
            - {pkg: belay/internal/worktree, desc: it is a higher layer}
            - {pkg: belay/internal/schemadiff, desc: it is a higher layer}
            - {pkg: belay/internal/memory, desc: it is a higher layer}
            - {pkg: belay/internal/skill, desc: it is a higher layer}
            - {pkg: belay/internal/role, desc: it is a higher layer}
            - {pkg: belay/internal/project, desc: it is a higher layer}
            - {pkg: belay/internal/mcp, desc: it is a higher layer}
            - {pkg: belay/internal/trace, desc: it is a higher layer}
            - {pkg: belay/internal/update, desc: it is a higher layer}
        services:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent,prompt,dispatch,gate,route,tool,policy,trail,peer,hook,board,worktree,schemadiff,memory,skill,role,project,mcp,trace,update,checkpoint,session,sandbox,model,api}/**"]
          deny:
            - {pkg: belay/internal/checkpoint, desc: it is a higher layer}
            - {pkg: belay/internal/session, desc: it is a higher layer}
            - {pkg: belay/internal/sandbox, desc: it is a higher layer}
            - {pkg: belay/internal/model, desc: it is a higher layer}
            - {pkg: belay/internal/api, desc: it is a higher layer}
        basics:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,acp,tui,server,runs,client,dashboard,demo,app,workflow,agent,prompt,dispatch,gate,route,tool,policy,trail,peer,hook,board,worktree,schemadiff,memory,skill,role,project,mcp,trace,update,checkpoint,session,sandbox,model,api,trust,workspace,config,git,secret,cmdline,proc,event}/**"]
          deny:
            - {pkg: belay/internal/trust, desc: it is a higher layer}
            - {pkg: belay/internal/workspace, desc: it is a higher layer}
            - {pkg: belay/internal/config, desc: it is a higher layer}
            - {pkg: belay/internal/git, desc: it is a higher layer}
            - {pkg: belay/internal/secret, desc: it is a higher layer}
            - {pkg: belay/internal/cmdline, desc: it is a higher layer}
            - {pkg: belay/internal/proc, desc: it is a higher layer}
            - {pkg: belay/internal/event, desc: it is a higher layer}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go$|^cmd/|^bench/|^internal/proc/|^internal/testkit/)
        linters: [forbidigo]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
