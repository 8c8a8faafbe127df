package html

import "github.com/skitter/skitter/internal/base/tree"

// The names that the standard's rules mention.
const (
	_ tree.Name = iota
	tagA
	tagAddress
	tagAnnotationXML
	tagApplet
	tagArea
	tagArticle
	tagAside
	tagB
	tagBase
	tagBasefont
	tagBgsound
	tagBig
	tagBlockquote
	tagBody
	tagBr
	tagButton
	tagCaption
	tagCenter
	tagCode
	tagCol
	tagColgroup
	tagDd
	tagDesc
	tagDetails
	tagDialog
	tagDir
	tagDiv
	tagDl
	tagDt
	tagEm
	tagEmbed
	tagFieldset
	tagFigcaption
	tagFigure
	tagFont
	tagFooter
	tagForeignObject
	tagForm
	tagFrame
	tagFrameset
	tagH1
	tagH2
	tagH3
	tagH4
	tagH5
	tagH6
	tagHead
	tagHeader
	tagHgroup
	tagHr
	tagHTML
	tagI
	tagIframe
	tagImage
	tagImg
	tagInput
	tagKeygen
	tagLi
	tagLink
	tagListing
	tagMain
	tagMalignmark
	tagMarquee
	tagMath
	tagMenu
	tagMeta
	tagMglyph
	tagMi
	tagMn
	tagMo
	tagMs
	tagMtext
	tagNav
	tagNobr
	tagNoembed
	tagNoframes
	tagNoscript
	tagObject
	tagOl
	tagOptgroup
	tagOption
	tagP
	tagParam
	tagPlaintext
	tagPre
	tagRb
	tagRp
	tagRt
	tagRtc
	tagRuby
	tagS
	tagScript
	tagSearch
	tagSection
	tagSelect
	tagSmall
	tagSource
	tagSpan
	tagStrike
	tagStrong
	tagStyle
	tagSub
	tagSummary
	tagSup
	tagSVG
	tagTable
	tagTbody
	tagTd
	tagTemplate
	tagTextarea
	tagTfoot
	tagTh
	tagThead
	tagTitle
	tagTr
	tagTrack
	tagTt
	tagU
	tagUl
	tagVar
	tagWbr
	tagXmp
	attrColor
	attrEncoding
	attrFace
	attrSize
	attrType
)

var ruleNames = [...]string{
	tagA: "a", tagAddress: "address", tagAnnotationXML: "annotation-xml", tagApplet: "applet", tagArea: "area",
	tagArticle: "article", tagAside: "aside", tagB: "b", tagBase: "base", tagBasefont: "basefont",
	tagBgsound: "bgsound", tagBig: "big", tagBlockquote: "blockquote", tagBody: "body", tagBr: "br",
	tagButton: "button", tagCaption: "caption", tagCenter: "center", tagCode: "code", tagCol: "col",
	tagColgroup: "colgroup", tagDd: "dd", tagDesc: "desc", tagDetails: "details", tagDialog: "dialog",
	tagDir: "dir", tagDiv: "div", tagDl: "dl", tagDt: "dt", tagEm: "em", tagEmbed: "embed",
	tagFieldset: "fieldset", tagFigcaption: "figcaption", tagFigure: "figure", tagFont: "font",
	tagFooter: "footer", tagForeignObject: "foreignobject", tagForm: "form", tagFrame: "frame",
	tagFrameset: "frameset", tagH1: "h1", tagH2: "h2", tagH3: "h3", tagH4: "h4", tagH5: "h5", tagH6: "h6",
	tagHead: "head", tagHeader: "header", tagHgroup: "hgroup", tagHr: "hr", tagHTML: "html", tagI: "i",
	tagIframe: "iframe", tagImage: "image", tagImg: "img", tagInput: "input", tagKeygen: "keygen", tagLi: "li",
	tagLink: "link", tagListing: "listing", tagMain: "main", tagMalignmark: "malignmark", tagMarquee: "marquee",
	tagMath: "math", tagMenu: "menu", tagMeta: "meta", tagMglyph: "mglyph", tagMi: "mi", tagMn: "mn",
	tagMo: "mo", tagMs: "ms", tagMtext: "mtext", tagNav: "nav", tagNobr: "nobr", tagNoembed: "noembed",
	tagNoframes: "noframes", tagNoscript: "noscript", tagObject: "object", tagOl: "ol", tagOptgroup: "optgroup",
	tagOption: "option", tagP: "p", tagParam: "param", tagPlaintext: "plaintext", tagPre: "pre", tagRb: "rb",
	tagRp: "rp", tagRt: "rt", tagRtc: "rtc", tagRuby: "ruby", tagS: "s", tagScript: "script",
	tagSearch: "search", tagSection: "section", tagSelect: "select", tagSmall: "small", tagSource: "source",
	tagSpan: "span", tagStrike: "strike", tagStrong: "strong", tagStyle: "style", tagSub: "sub",
	tagSummary: "summary", tagSup: "sup", tagSVG: "svg", tagTable: "table", tagTbody: "tbody", tagTd: "td",
	tagTemplate: "template", tagTextarea: "textarea", tagTfoot: "tfoot", tagTh: "th", tagThead: "thead",
	tagTitle: "title", tagTr: "tr", tagTrack: "track", tagTt: "tt", tagU: "u", tagUl: "ul", tagVar: "var",
	tagWbr: "wbr", tagXmp: "xmp", attrColor: "color", attrEncoding: "encoding", attrFace: "face",
	attrSize: "size", attrType: "type",
}

// commonNames have no rules. Knowing them only saves interning them on each page.
const commonNames = `abbr accept action align alt aria-controls aria-current aria-describedby aria-expanded
	aria-haspopup aria-hidden aria-label aria-labelledby as async audio autocomplete bgcolor border canvas
	cellpadding cellspacing charset checked circle cite class colspan content crossorigin d data datetime decoding
	defer del dfn disabled fill for g height hidden href hreflang http-equiv id ins integrity itemprop itemscope
	itemtype kbd label lang legend loading mark media method name onclick path picture placeholder points property q
	rect rel required role rowspan samp scope selected sizes src srcset stroke tabindex target time transform use
	valign value video width x xmlns y`
