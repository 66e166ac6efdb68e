package io.weft.server.doctor;

/** What one check has found, with the remedy if it is not well. */
public record Check(Verdict verdict, String subject, String finding) {
  /** Only a failure makes the command fail. */
  public enum Verdict {
    OK,
    WARN,
    FAIL
  }

  public static Check ok(String subject, String finding) {
    return new Check(Verdict.OK, subject, finding);
  }

  public static Check warn(String subject, String finding) {
    return new Check(Verdict.WARN, subject, finding);
  }

  public static Check fail(String subject, String finding) {
    return new Check(Verdict.FAIL, subject, finding);
  }

  @Override
  public String toString() {
    return "%-4s  %-12s  %s".formatted(verdict == Verdict.OK ? "ok" : verdict, subject, finding);
  }
}
