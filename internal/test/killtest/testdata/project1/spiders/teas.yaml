name: teas
start_urls: [http://teas.test/]
key: [sku]
pages:
  list:
    follow: {css: a, to: tea}
  tea:
    fields: {sku: h1, price: p.price}
    contracts: [{url: "http://teas.test/3", scrapes: [sku, price]}]
