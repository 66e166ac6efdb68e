package io.weft.protocol;

/** The names of Weft's own HTTP headers. */
public final class Headers {
  /** On a reply: the URLs of all ResourceManagers, separated by commas, if there are several. */
  public static final String MANAGERS = "Weft-Managers";

  /** On a refusal: this ResourceManager knows of no active one, and another may. */
  public static final String TRY_ANOTHER = "Weft-Try-Another";

  /** On a request: a standby has forwarded the request, so it must not be forwarded again. */
  public static final String FORWARDED = "Weft-Forwarded";

  /** On a forwarded request: the client's address with a signature, for the audit log. */
  public static final String CLIENT = "Weft-Client";

  /**
   * On a piece of a log: the offset of its first byte. This is beyond the requested offset if
   * rotation has removed that part.
   */
  public static final String LOG_OFFSET = "Weft-Log-Offset";

  /** On a piece of a log: how many bytes have been written to the whole log so far. */
  public static final String LOG_LENGTH = "Weft-Log-Length";

  /**
   * On a log's last lines: the offset at which they begin, or 0 if they reach into what rotation
   * has removed.
   */
  public static final String LOG_TAIL = "Weft-Log-Tail";

  /** On any daemon's {@code /health}: its clock, in milliseconds. */
  public static final String CLOCK = "Weft-Clock";

  private Headers() {}
}
