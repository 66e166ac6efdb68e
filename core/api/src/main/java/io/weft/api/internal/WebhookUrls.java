package io.weft.api.internal;

import java.net.URI;
import java.net.URISyntaxException;

/** The rule for the URLs of webhooks. */
public final class WebhookUrls {
  private static final int MAX_LENGTH = 2048;
  private static final int MAX_PORT = 65_535;

  /** It does not repeat the URL, which is often a secret. */
  public static final String RULE =
      "a webhook's URL is like https://hooks.example.org/x, with at most %d characters and no spaces or braces"
          .formatted(MAX_LENGTH);

  private WebhookUrls() {}

  /** Returns the URL. */
  public static String check(String url) {
    if (!isValid(url)) {
      throw new IllegalArgumentException(RULE);
    }
    return url;
  }

  public static boolean isValid(String url) {
    try {
      URI parsed = new URI(url);
      return url.length() <= MAX_LENGTH
          && url.matches("(?i)https?://.*")
          && parsed.getHost() != null
          && parsed.getPort() != 0
          && parsed.getPort() <= MAX_PORT;
    } catch (URISyntaxException malformed) {
      return false;
    }
  }
}
