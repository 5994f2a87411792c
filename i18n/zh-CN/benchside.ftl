## Commands

command-connect = 连接…
command-new-shell = 新建终端
command-close-session = 关闭会话
command-reopen = 重新打开已关闭的会话
command-find = 查找
command-copy = 复制
command-paste = 粘贴
command-split-right = 向右分屏
command-split-down = 向下分屏
command-unsplit = 将窗格移到独立标签页
command-send-bar = 发送栏
command-bench-panel = 工作台面板
command-activity-panel = 活动面板
command-review = 回应 AI 的请求
command-pause = 暂停或恢复所有 AI
command-hand-over = 将输入行交给 AI
command-private = 将会话设为私密或共享
command-mode-ask = AI 模式：询问
command-mode-automatic = AI 模式：自动
command-mode-read-only = AI 模式：只读
command-forget-grants = 撤销已授予 AI 的权限
command-settings = 会话设置…
command-raw = 切换终端模式与原始模式
command-clear = 清屏
command-reset-terminal = 重置终端
command-dtr = 切换 DTR
command-rts = 切换 RTS
command-break = 发送 Break 信号
command-cancel-send = 取消排队的字节
command-next-tab = 下一个标签页
command-previous-tab = 上一个标签页
command-pane-left = 切换到左侧窗格
command-pane-right = 切换到右侧窗格
command-pane-up = 切换到上方窗格
command-pane-down = 切换到下方窗格
command-page-up = 向上翻页
command-page-down = 向下翻页
command-scroll-start = 滚动到开头
command-scroll-end = 滚动到末尾
command-export-activity = 将活动导出为 CSV
command-delete-activity = 删除活动记录…
command-zoom-in = 放大文字
command-zoom-out = 缩小文字
command-zoom-reset = 默认文字大小
command-theme = 切换主题：深色或浅色
command-language = 切换语言：English
command-palette = 所有命令
command-close-window = 关闭窗口

## Common words

cancel = 取消
dismiss = 关闭
delete = 删除
none = 无
on = 开
off = 关
you = 你
private = 私密
keys-strayed = 你正在输入的对象已消失，这些按键未被发送。按 Esc 继续。
hidden-from-ai = 对 AI 隐藏

## Welcome and the bench panel

welcome = 尚未连接
welcome-ai = 要与你的 AI 共用此工作台，请在工作区中运行以下命令（也可指定 codex、cursor、vscode 或 gemini）：
sessions = 会话
sessions-none = 暂无会话
ports = 串口
ports-none = 插入开发板后会显示在这里。
demo-board = 虚拟 nRF51822
kind-serial = 串口
kind-shell = 终端
kind-tcp = TCP

## Status bar

state-reconnecting = 已断开，等待重新连接
state-exited = 已退出，代码 { $code }
state-closed = 已关闭
reading-terminal = 终端
reading-raw = 原始
status-received = 接收 { $amount }
status-queued = { $amount } 排队中 · Ctrl+C 取消
status-held = AI 正等你输完这一行 · { $key } 交给 AI
status-scrolled = 正在回看 · { $key } 回到末尾
status-paused = AI 已暂停 · { $key } 恢复
status-mode = AI：{ $mode }
status-granted = 已允许 { $count } 类
status-clients = { $count } 个客户端
mode-ask = 询问
mode-automatic = 自动
mode-read-only = 只读
engine-gone = 此工作区的引擎已停止。在该目录运行 benchside 可重新启动。

## Palette

palette-placeholder = 输入命令、会话或串口
palette-split = 新窗格中显示什么？
palette-go-to = 转到 { $name }
palette-open-port = 打开 { $name }
palette-nothing = 没有匹配项
palette-more = 还有 { $count } 项

## Connect dialog

connect = 连接
connecting = 正在连接…
settings-title = 会话设置
apply = 应用
connect-keys = Tab 切换 · 方向键选择 · Enter 确认
field-kind = 类型
field-port = 串口
field-baud = 波特率
field-data-bits = 数据位
field-parity = 校验位
field-stop-bits = 停止位
field-flow = 流控
field-command = 命令
field-host = 地址
field-reading = 模式
field-line-ending = 行尾
parity-even = 偶校验
parity-odd = 奇校验
command-placeholder = 默认 Shell
host-placeholder = 主机名:端口
baud-invalid = 波特率必须是整数

## Confirmations

paste-title = 粘贴 { $count } 行？
paste-why = 此控制台无法区分粘贴与键入，每一行到达后都会立即执行。
delete-all-title = 删除全部活动记录？
delete-filtered-title = 删除符合筛选条件的活动记录？
delete-why = 此操作无法撤销。会话记录会保留。

## Approvals

class-connect = 请求打开连接，这可能使运行中的开发板复位。
class-program = 请求发送一行可能擦除或烧写设备的命令。
class-host = 请求使用本机的终端。
approval-once = 允许一次
approval-client = 允许此客户端操作此目标
approval-always = 在此工作区始终允许“{ $class }”
approval-deny = 拒绝
approval-focus = 按 { $key } 用键盘回应
approval-keys = 按 1 至 4 回应 · Esc 返回
approval-more = 另有 { $count } 个等待
approval-waits = AI 正在 Benchside 中等待你的回应。

## Find and the send bar

find-placeholder = 查找
find-older = 更早  Enter
find-newer = 更新  Shift+Enter
find-nothing = 没有匹配项
find-no-more = 没有更多
send = 发送
send-text = 文本
send-hex = 十六进制
send-placeholder = 要发送的一行 · Tab 切换到十六进制
send-hex-placeholder = 01 a0 ff · Tab 切换到文本
send-bad-hex = “{ $text }”不是成对的十六进制数字

## Activity

activity = 活动
activity-filter = 筛选
activity-empty = 你和 AI 在这里的操作会保留 30 天。
activity-exported = 已保存到 { $path }
only-all = 全部
only-ai = AI
only-failed = 失败
deed-keys = 按了 { $count } 次键
deed-status = 查看了工作台
deed-open = 打开了会话
deed-close = 关闭了会话
deed-send = 发送了数据
deed-run = 运行了命令
deed-wait = 等待了输出
deed-read = 读取了输出
deed-search = 搜索了输出
deed-control = 控制了会话
deed-screenshot = 截取了窗口
deed-arrange = 调整了窗口
deed-approve = 回应了请求
deed-policy = 更改了 AI 策略
deed-privacy = 更改了私密设置
deed-hand-over = 交出了输入行
deed-activity = 管理了活动记录

## Errors

error-approval-required = 未获批准
error-denied = 已拒绝
error-paused = AI 已暂停
error-human-typing = 你正在输入
error-busy = 忙
error-interrupted = 已中断
error-not-found = 未找到
error-port-busy = 串口被占用
error-permission = 没有权限
error-offline = 未连接
error-no-window = 没有窗口
error-invalid = 无效输入
error-too-large = 超出限制
error-outside-flash = 超出了闪存范围
error-locked = 芯片已启用读保护
error-mismatch = 芯片中的内容不一致
error-unsupported = 不支持
error-outcome-unknown = 结果未知
error-storage = 无法保存
error-failed = 失败
