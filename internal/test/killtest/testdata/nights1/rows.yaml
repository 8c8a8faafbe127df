name: rows
args: {url: {required: true}}
start_urls: ["${url}"]
key: [sku]
pages: {list: {each: li, fields: {sku: b, price: i}}}
