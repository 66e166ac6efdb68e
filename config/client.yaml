# The command's settings, read from $WEFT_HOME/client.yaml (by default ~/.weft/client.yaml).
# WEFT_URL and WEFT_TOKEN override them, and so does a running 'weft dev'.

# The API of a ResourceManager, or a list of all. Any of them leads to the active one.
url: http://127.0.0.1:7700

# From 'weft token create'. Give the token, or a file that holds it.
# token: eyJhbGciOi...
# tokenFile: /var/lib/weft/rm/admin.token
