package io.weft.server.doctor;

/** The result of one check. The finding of a warning or a failure includes the remedy. */
public record Check(Verdict verdict, String subject, String finding) {
  /** Only {@code FAIL} makes {@code weft doctor} fail. */
  public enum Verdict {
    OK,
    WARN,
    FAIL
  }

  static Check ok(String subject, String finding) {
    return new Check(Verdict.OK, subject, finding);
  }

  static Check warn(String subject, String finding) {
    return new Check(Verdict.WARN, subject, finding);
  }

  static Check fail(String subject, String finding) {
    return new Check(Verdict.FAIL, subject, finding);
  }

  @Override
  public String toString() {
    return "%-4s  %-12s  %s".formatted(verdict == Verdict.OK ? "ok" : verdict, subject, finding);
  }
}
