name: shop
args:
  base: http://127.0.0.1:8642
start_urls: ["${base}/"]
key: [sku]
pages:
  listing:
    follow:
      - css: nav.pages a
      - {css: li.product a, to: product}
  product:
    fields:
      sku: {css: p.sku, required: true}
      name: h1
      price: {css: p.price, type: decimal}
      stock: {xpath: "//th[.='In stock']/following-sibling::td", type: int}
      tags: {css: ul.tags li, all: true}
