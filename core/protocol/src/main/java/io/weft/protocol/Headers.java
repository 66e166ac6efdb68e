package io.weft.protocol;

/** The HTTP headers by which clients find the active ResourceManager. */
public final class Headers {
  /** On a reply: the URLs of all ResourceManagers, separated by commas, if there are several. */
  public static final String MANAGERS = "Weft-Managers";

  /** On a refusal: this ResourceManager knows of no active one, and another may. */
  public static final String TRY_ANOTHER = "Weft-Try-Another";

  /** On a request: a standby has passed it on, and no other may do so again. */
  public static final String FORWARDED = "Weft-Forwarded";

  /** With that: the client's address and its signature, for the audit log. */
  public static final String CLIENT = "Weft-Client";

  /**
   * On a log: the offset of its first byte, which is later than was asked if rotation has removed
   * that part.
   */
  public static final String LOG_OFFSET = "Weft-Log-Offset";

  /** On a log: how many bytes it has had so far. */
  public static final String LOG_LENGTH = "Weft-Log-Length";

  /** On any daemon's {@code /health}: its clock, in milliseconds. */
  public static final String CLOCK = "Weft-Clock";

  private Headers() {}
}
