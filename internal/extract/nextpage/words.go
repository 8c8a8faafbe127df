package nextpage

import (
	"strings"
	"sync"
	"unicode"
)

// The words of a pager's links, in lower case. A text counts only if it has no others.
//
//nolint:misspell // they are not English
const (
	nextWords = `next forward nächste nächster naechste weiter vor vorwärts suivant suivante suivants suivantes siguiente siguientes
		próxima próximo proxima proximo seguinte successiva successivo successivi prossima avanti volgende następna następny następne dalej
		další ďalšia ďalej nasledujúca následující naslednja naprej sljedeća sledeća slijedeća következő următoarea următor înainte
		nästa neste næste næsta seuraava järgmine nākamā kitas sonraki ileri següent hurrengoa nesaf
		следующая следующий следующие след далее дальше вперед вперёд наступна наступний далі следваща напред следећа келесі επόμενη επόμενο επόμενα
		التالي التالية بعدی بعد הבא اگلا अगला आगे পরবর্তী அடுத்து ถัดไป หน้าถัดไป ต่อไป tiếp sau selanjutnya berikutnya berikut seterusnya susunod
		下一页 下一頁 下页 下頁 后页 後頁 次 次へ 次のページ 次のページへ 次ページ 次ページへ つぎへ 次の 다음 다음페이지`
	moreWords = `older more earlier ältere mehr weitere anciens plus antiguas antiguos más mais antigos antigas vecchi altri oudere meer
		starsze więcej starší äldre fler ældre eldre старые ещё еще больше 更多 加载更多 もっと見る 더보기`
	otherWords = `month week year monat mois mes mese месяц previous prev back last end first newer zurück vorherige letzte ende précédent précédente dernier dernière fin anterior última último
		precedente ultima vorige laatste poprzednia ostatnia předchozí poslední назад предыдущая последняя конец önceki son
		上一页 上一頁 尾页 末页 最后一页 前へ 最後 이전 마지막 السابق`
	pageWords    = `page seite página pagina strona strana stránka oldal sida side sivu sayfa страница сторінка σελίδα الصفحة صفحه עמוד trang halaman 페이지`
	neutralWords = `the to go load show view see posts entries articles results items products comments zur zu beiträge einträge artikel ergebnisse laden
		anzeigen la le de à voir aller résultats ir a ver cargar carregar mostrar entradas resultados vai alla articoli berichten naar wpisy pokaż записи
		показать theo 件 件へ`
)

var vocabulary = sync.OnceValue(func() map[string]signs {
	words := map[string]signs{}
	for list, sign := range map[string]signs{nextWords: saysNext, moreWords: saysMore, otherWords: saysOther, pageWords: inPager, neutralWords: 0} {
		for word := range strings.FieldsSeq(strings.ToLower(list)) {
			words[word] = sign
		}
	}
	return words
})

func isPageWord(word string) bool { return vocabulary()[strings.ToLower(word)] == inPager }

// wording returns what the text of a link says.
func wording(text string) (found signs) {
	if text == "" || len(text) > 100 {
		return 0
	}
	// A title may go on, as in "Next page - results 21 to 40".
	head, _, _ := strings.Cut(strings.ToLower(text), " - ")
	words := strings.FieldsFunc(head, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	for _, word := range words {
		if vocabulary()[word] == saysOther {
			return saysOther
		}
	}
	for _, word := range words {
		sign, known := vocabulary()[word]
		if !known {
			// "More upcoming events" is one of many. It counts only where the URL counts on.
			if len(words) <= 4 && vocabulary()[words[0]] == saysMore {
				return saysMore
			}
			return 0
		}
		found |= sign
	}
	switch mark := strings.Join(strings.Fields(strings.Trim(text, "[]()")), ""); {
	case len(words) > 0:
		return found &^ inPager
	case mark != "" && strings.Trim(mark, ">›»→▶►▸❯〉＞⟩⇒➔➜⟶≫-") == "" && strings.Trim(mark, "-") != "":
		return arrow
	}
	return 0
}
