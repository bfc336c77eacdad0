package signals

// A phrasebook is what one language says in each situation. Phrases are lower
// case, and in a script that has spaces they match at the start of a word.
type phrasebook struct {
	// intentions lead up to one of changes, or of testing. announcements are both at once.
	intentions, changes, testing, announcements []string
	// offers lead up to one of changes, in a question.
	offers []string
	// dropping gives an approach up, and reasons say why.
	dropping, reasons []string
	// diagnosing is the agent at work on a fault, and complaining the user reporting one.
	diagnosing, complaining []string
	// supposing, earlier in a sentence, makes a complaint something to look for or to avoid.
	supposing []string
	// dismissing says that a failure is not the agent's to fix, unless doubting goes with it.
	dismissing, doubting []string
	// unfinished admits that the work is not done. So does fallingShort, at the start of a message, and
	// there finished says that it is.
	unfinished, fallingShort, finished []string
	// waiting opens a last sentence, in a turn that will go on when something else has reported.
	waiting []string
	// objections open a prompt that takes issue with what was just done.
	objections []string
	// assents open one that takes up an offer.
	assents []string
}

var english = phrasebook{
	intentions: []string{
		"let me", "let's", "i'll", "i will", "i need to", "i'm going to", "we need to", "now", "next",
	},
	changes: []string{
		"fix", "add", "update", "change", "implement", "write", "edit", "rename", "replace", "remove", "create",
		"modify", "refactor", "apply", "move", "make the", "make all", "rewrite", "resolv",
	},
	testing: []string{"test"},
	offers:  []string{"want me to", "like me to", "should i", "shall i"},
	dropping: []string{
		"abandon", "giving up on", "give up on", "dead end", "dead-end", "scrap", "try a different approach",
		"take a different approach", "use a different approach", "need a different approach",
		"another approach", "approach won't work", "approach will not work", "approach doesn't work",
		"approach does not work", "approach cannot work", "approach can't work", "approach is wrong", "not viable",
		"dropping this approach", "dropping the", "drop this approach", "ruled out", "backing out",
	},
	reasons: []string{"because", "since ", "due to", "as it ", "the reason", "given that", "which means"},
	diagnosing: []string{
		"found the bug", "found the issue", "found the problem", "found it", "the bug is", "the problem is",
		"the issue is", "root cause", "the error is", "i see the issue", "i see the problem", "regression in",
		"real bug", "real regression", "not being", "still fail",
		"me debug", "to debug", "first debug", "some debug", "add debug", "debugging",
		"let me investigate", "let me check why", "let me see why",
		"is failing", "are failing", "doesn't work", "isn't working", "not working",
		"the issue might", "the problem might", "figure out why", "figure out where", "went wrong", "what's wrong",
		"fails because", "failed because", "still shows",
	},
	complaining: []string{
		"doesn't work", "does not work", "not working", "isn't working", "still fail", "is failing", "are failing",
		"is broken", "crash", "an error", "this error", "getting error", "no longer work", "doesn't seem to",
		"isn't correct", "not correct", "is wrong", "is a regression", "'s a regression", "caused a regression",
		"introduced a regression", "regression in", "regression:", "regressed",
	},
	supposing: []string{
		"review ", "audit ", "look for", "looking for", "check for", "check if", "check that", "watch for", "report ",
		"flag ", "whether", "any ", "anything", "avoid", "prevent", "without", "make sure", "ensure", "should return",
		"should throw", "should show",
	},
	dismissing: []string{"pre-existing", "preexisting", "unrelated to", "not a real regression"},
	doubting:   []string{"whether", "check if", "see if", "check which", "not pre", "n't pre", "not unrelated"},
	unfinished: []string{
		"still fail", "still broken", "still need to", "still have to", "not yet fixed", "couldn't fix",
		"could not fix", "unable to fix",
	},
	fallingShort: []string{
		"not done", "not yet", "not complete", "not finished", "i could not", "i couldn't", "i can't", "i cannot",
		"unable to",
	},
	finished: []string{
		"done", "complete", "merged", "closed", "all clean", "ready for", "all set", "released", "shipped", "addressed",
		"successfully", "checks pass", "tests pass", "fixed.", "saved.", "deleted.", "removed.", "posted.",
	},
	waiting:    []string{"waiting on", "waiting for", "still waiting", "i'll wait", "standing by"},
	objections: []string{"wait", "no,", "no.", "but ", "why ", "hmm", "actually"},
	assents:    []string{"yes", "yeah", "yep", "ok", "sure", "go ahead", "do it", "please"},
}

// otherLanguages are only searched in a text that has more than ASCII.
var otherLanguages = [...]phrasebook{
	{ // Japanese
		announcements: []string{"修正します", "追加します", "実装します", "変更します", "書き換えます", "削除します"},
		dropping:      []string{"この方法は諦め", "別のアプローチ", "方針を変更"},
		reasons:       []string{"ため", "ので"},
		diagnosing:    []string{"原因", "失敗して", "エラーが"},
		complaining:   []string{"動かない", "動きません", "エラーが", "失敗する", "失敗して", "おかしい"},
		unfinished:    []string{"まだ失敗", "未解決", "未修正"},
		finished:      []string{"完了", "しました"},
		waiting:       []string{"待ちます", "待機", "待っています"},
		objections:    []string{"いや", "待って", "なぜ", "なんで", "違う"},
	},
	{ // Chinese, simplified and traditional
		announcements: []string{"修复：", "需要修复", "需要修改", "删掉", "我来添加", "现在创建", "需要修正", "現在建立"},
		dropping:      []string{"放弃这", "放棄這", "换一种方", "換一種方"},
		reasons:       []string{"因为", "因為", "由于", "由於"},
		diagnosing:    []string{"发现问题", "發現問題", "问题是", "問題是", "看到错误", "失败了", "失敗了"},
		complaining:   []string{"报错", "報錯", "不工作", "不对", "不對", "打不开", "错误", "錯誤"},
		unfinished:    []string{"仍然失败", "仍然失敗", "尚未"},
		finished:      []string{"完成", "已推送", "已合并", "已合併"},
		waiting:       []string{"等待", "继续等", "繼續等", "现在等", "現在等"},
		objections:    []string{"不对", "不對", "等等", "为什么", "為什麼", "但是"},
	},
	{ // Korean
		announcements: []string{"수정하겠", "추가하겠", "구현하겠"},
		dropping:      []string{"다른 방법으로", "포기"},
		reasons:       []string{"때문"},
		diagnosing:    []string{"원인은", "원인을", "실패합니다", "실패하고"},
		complaining:   []string{"안 돼", "안돼", "오류가", "에러가"},
		unfinished:    []string{"여전히 실패"},
		finished:      []string{"완료"},
		waiting:       []string{"기다리", "대기"},
		objections:    []string{"아니", "잠깐", "왜 "},
	},
	{ // Spanish and Portuguese
		intentions:  []string{"voy a", "vamos a", "ahora", "vou", "agora"},
		changes:     []string{"correg", "corrig", "agreg", "añad", "adicion", "actualiz", "atualiz", "implement"},
		dropping:    []string{"otro enfoque", "outra abordagem"},
		reasons:     []string{"porque"},
		diagnosing:  []string{"el problema es", "la causa", "o problema é"},
		complaining: []string{"no funciona", "não funciona", "sigue fallando"},
		unfinished:  []string{"sigue fallando", "ainda falha"},
		finished:    []string{"listo", "completado", "pronto", "concluído"},
		waiting:     []string{"esperando", "aguardando"},
		objections:  []string{"espera", "pero ", "mas ", "por qué", "¿por qué", "por que"},
	},
}
