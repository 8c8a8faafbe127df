name: texts
args:
  url: {required: true}
  each: h1
start_urls: ["${url}"]
pages:
  page:
    each: ${each}
    fields:
      text: {xpath: .}
