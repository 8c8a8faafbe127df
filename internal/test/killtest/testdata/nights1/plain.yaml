name: plain
start_urls: [http://teas.test/green, http://teas.test/black]
key: [sku]
pages: {list: {each: li, fields: {sku: b, price: i}}}
