"""The terminal dashboard: a disposable client that reads the store and sends commands."""

import os

# Textual draws at the next tick after a change, and does not tick while idle. At 60, a key would wait 17 ms.
os.environ.setdefault("TEXTUAL_FPS", "250")
# TERM=xterm stands for 16 colours, in which no tissue can be seen; the terminals that say it all have 256.
if os.environ.get("COLORTERM") not in ("truecolor", "24bit"):
    os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "256")
