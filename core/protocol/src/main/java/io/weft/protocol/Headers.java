package io.weft.protocol;

/** The HTTP headers by which clients find the active ResourceManager. */
public final class Headers {
  /** On a reply: the URLs of all ResourceManagers, separated by commas, if there are several. */
  public static final String MANAGERS = "Weft-Managers";

  /** On a refusal: this ResourceManager knows of no active one, and another may. */
  public static final String TRY_ANOTHER = "Weft-Try-Another";

  /** On a request: a standby has passed it on, and no other may do so again. */
  public static final String FORWARDED = "Weft-Forwarded";

  private Headers() {}
}
