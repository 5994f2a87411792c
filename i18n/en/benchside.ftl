## Commands

command-connect = Connect…
command-new-shell = New shell
command-close-session = Close the session
command-reopen = Open a closed session again
command-find = Find
command-copy = Copy
command-paste = Paste
command-split-right = Split right
command-split-down = Split down
command-unsplit = Move the pane to its own tab
command-send-bar = Send bar
command-bench-panel = Bench panel
command-activity-panel = Activity panel
command-review = Answer the AI's request
command-pause = Pause or resume all AI
command-hand-over = Hand the line over to the AI
command-private = Make the session private or shared
command-mode-ask = AI mode: ask
command-mode-automatic = AI mode: automatic
command-mode-read-only = AI mode: read-only
command-forget-grants = Forget what AIs were allowed
command-settings = Session settings…
command-raw = Switch between terminal and raw mode
command-clear = Clear the screen
command-reset-terminal = Reset the terminal
command-dtr = Toggle DTR
command-rts = Toggle RTS
command-break = Send a break
command-cancel-send = Cancel queued bytes
command-next-tab = Next tab
command-previous-tab = Previous tab
command-pane-left = Focus the pane to the left
command-pane-right = Focus the pane to the right
command-pane-up = Focus the pane above
command-pane-down = Focus the pane below
command-page-up = Scroll up a page
command-page-down = Scroll down a page
command-scroll-start = Scroll to the start
command-scroll-end = Scroll to the end
command-export-activity = Export activity as CSV
command-delete-activity = Delete activity…
command-zoom-in = Larger text
command-zoom-out = Smaller text
command-zoom-reset = Default text size
command-theme = Switch theme: dark or light
command-language = Switch language: 简体中文
command-palette = All commands
command-close-window = Close the window

## Common words

cancel = Cancel
dismiss = Close
delete = Delete
none = None
on = On
off = Off
you = You
private = Private
keys-strayed = What you were typing into has gone, so those keys were not sent. Esc goes on.
hidden-from-ai = Hidden from AI

## Welcome and the bench panel

welcome = Nothing is connected
welcome-ai = To share this bench with your AI, run this in the workspace (or name codex, cursor, vscode or gemini):
sessions = Sessions
sessions-none = None open
ports = Ports
ports-none = Plug in a board and it shows here.
demo-board = Virtual nRF51822
kind-serial = Serial
kind-shell = Shell
kind-tcp = TCP

## Status bar

state-reconnecting = Away, waiting for it to return
state-exited = Exited with code { $code }
state-closed = Closed
reading-terminal = Terminal
reading-raw = Raw
status-received = rx { $amount }
status-queued = { $amount } queued · Ctrl+C cancels
status-held = AI waits for your line · { $key } hands over
status-scrolled = Scrolled back · { $key } returns
status-paused = AI paused · { $key } resumes
status-mode = AI: { $mode }
status-granted = { $count } allowed
status-clients = { $count } clients
mode-ask = ask
mode-automatic = automatic
mode-read-only = read-only
engine-gone = This workspace's engine has stopped. Run benchside here to start it again.

## Palette

palette-placeholder = Type a command, session or port
palette-split = What goes in the new pane?
palette-go-to = Go to { $name }
palette-open-port = Open { $name }
palette-nothing = Nothing matches
palette-more = { $count } more

## Connect dialog

connect = Connect
connecting = Connecting…
settings-title = Session settings
apply = Apply
connect-keys = Tab moves · arrows choose · Enter confirms
field-kind = Kind
field-port = Port
field-baud = Baud rate
field-data-bits = Data bits
field-parity = Parity
field-stop-bits = Stop bits
field-flow = Flow control
field-command = Command
field-host = Address
field-reading = Mode
field-line-ending = Line ending
parity-even = Even
parity-odd = Odd
command-placeholder = Your own shell
host-placeholder = name:port
baud-invalid = the baud rate must be a whole number

## Confirmations

paste-title = { $count ->
    [one] Paste a line and its Enter?
   *[other] Paste { $count } lines?
}
paste-why = This console cannot tell pasting from typing, so each line runs as it arrives.
delete-all-title = Delete all activity?
delete-filtered-title = Delete the activity that matches the filter?
delete-why = This cannot be undone. Transcripts stay.

## Approvals

class-connect = Wants to open a connection. That can reset a running board.
class-program = Wants to send a line that may erase or program the device.
class-host = Wants to use a shell on this computer.
approval-once = Allow once
approval-client = Allow for this client on this target
approval-always = Always allow “{ $class }” in this workspace
approval-deny = Deny
approval-focus = { $key } to answer by keyboard
approval-keys = 1 to 4 answers · Esc goes back
approval-more = +{ $count } waiting
approval-waits = An AI is waiting for your answer in Benchside.

## Find and the send bar

find-placeholder = Find
find-older = Older  Enter
find-newer = Newer  Shift+Enter
find-nothing = No match
find-no-more = No more
send = Send
send-text = Text
send-hex = Hex
send-placeholder = A line to send · Tab for hex
send-hex-placeholder = 01 a0 ff · Tab for text
send-bad-hex = “{ $text }” is not pairs of hex digits

## Activity

activity = Activity
activity-filter = Filter
activity-empty = What you and your AIs do here is listed for 30 days.
activity-exported = Saved { $path }
only-all = All
only-ai = AI
only-failed = Failed
deed-keys = { $count ->
    [one] pressed a key
   *[other] pressed { $count } keys
}
deed-status = looked at the bench
deed-open = opened a session
deed-close = closed a session
deed-send = sent bytes
deed-run = ran a command
deed-wait = waited for output
deed-read = read output
deed-search = searched output
deed-control = controlled a session
deed-screenshot = took a screenshot
deed-arrange = arranged the window
deed-approve = answered a request
deed-policy = changed the AI policy
deed-privacy = changed privacy
deed-hand-over = handed over
deed-activity = managed activity

## Errors

error-approval-required = Not approved
error-denied = Denied
error-paused = AI is paused
error-human-typing = You were typing
error-busy = Busy
error-interrupted = Interrupted
error-not-found = Not found
error-port-busy = The port is in use
error-permission = No permission
error-offline = Not connected
error-no-window = No window
error-invalid = Not valid
error-too-large = Too large
error-outside-flash = That does not fit in flash
error-locked = The chip is read-protected
error-mismatch = The chip holds something else
error-unsupported = Not supported
error-outcome-unknown = Outcome unknown
error-storage = Could not save
error-failed = Failed
