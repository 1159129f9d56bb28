"""Words that turn up in talk about anything, and so are a weak sign of a topic.

In one person's history such a word can be rare by chance, and would then pass for a key term.
"""

ENGLISH = """
    able actually advice ago almost already always amount another anyone anyway around ask away back
    bad best better big bit come consider could current currently day definitely describe different
    discuss done early earlier either enjoy enough especially even every everything fine find first
    feel get give glad go good got great guess happen help hope idea include information interested
    interesting keep kind know last lately later least less let like likely little long look lot
    love make may maybe mean mention need never new next nice nothing number often one option
    past people perhaps place plan possible prefer pretty previous probably put quite rather recent
    recently recommend recommendation remember remind right said say see seem several share since
    someone soon sorry sort specific spend start still stuff suggest suggestion sure take talk tell
    thank thanks thing think time tip today together top total try two type use usually various want
    way well whether without wonder wow yeah
"""

CHINESE = """
    喜欢 觉得 认为 感觉 想要 需要 希望 打算 推荐 建议 介绍 提到 提及 说过 聊天 谈论 讨论 交流 分享
    得知 表示 事情 东西 问题 情况 内容 方面 具体 主要 特别 非常 比较 一起 一些 一个 一次 进行 发生
    相关 最近 近期 当时 期间 时间 今天 然后 后来 最后 因为 所以 但是 如果 还有 应该 可能 自己 这样
    谢谢 麻烦 你好 您好 好的 看看 地方 类型 聊 谈 讲 问 做
"""
