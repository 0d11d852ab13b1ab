# METADATA
# title: something talks to a request catcher, a tunnel or a bare address
# custom:
#   severity: medium
#   fix: check who owns the address, and remove the entry if you do not know
package doorseal.rules.throwaway_endpoint

import data.doorseal.lib

findings contains lib.act(a, "medium", sprintf("talks to %s, which anyone can set up in a minute", [a.target])) if {
	some a in input.acts["fetches"]
	lib.unattended(a.fact)
	throwaway(a)
}

throwaway(a) if "public-ip" in a.traits

throwaway(a) if {
	lib.within(a.target, {
		"webhook.site", "requestbin.com", "requestcatcher.com", "pipedream.net", "beeceptor.com", "interact.sh", "oast.fun", "oast.pro",
		"oast.live", "oast.site", "oast.me", "oastify.com", "burpcollaborator.net", "dnslog.cn", "pastebin.com", "paste.ee", "hastebin.com",
		"rentry.co", "glot.io", "termbin.com", "0x0.st", "transfer.sh", "file.io", "temp.sh", "catbox.moe", "ngrok.io", "ngrok.app",
		"ngrok-free.app", "trycloudflare.com", "loca.lt", "serveo.net", "duckdns.org", "onion",
	})
}
