package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.Revocation;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.KnownTokenReport;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.report.TokenReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.access.AccessPolicy.AdminAction;
import io.weft.rm.access.Token;
import io.weft.rm.access.Tokens;
import io.weft.rm.audit.AuditLog;
import io.weft.rm.blobs.DiskSpace;
import io.weft.rm.state.ReplicatedState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Issues, checks, lists and revokes tokens, keeps the audit log, and reports what users store. */
public final class TenantService {
  private static final Pattern TOKEN_ID =
      Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

  /** A token to create. Without a {@code life}, it never expires. */
  public record NewToken(Caller holder, @Nullable Duration life) {}

  public record IssuedToken(Caller holder, TokenReport token) {}

  /** What to revoke: one token, given by its text or its id, or else all tokens of a user. */
  public record Revoke(@Nullable String token, @Nullable String user) {}

  private final ReplicatedState state;
  private final Tokens tokens;
  private final TokenRecorder recorder;
  private final AuditLog audit;
  private final DiskSpace space;

  TenantService(
      String self, ReplicatedState state, Tokens tokens, AuditLog audit, DiskSpace space) {
    this.recorder = new TokenRecorder(self, state);
    this.state = state;
    this.tokens = tokens;
    this.audit = audit;
    this.space = space;
  }

  /** Reads a token that this cluster has issued. Ask {@link #whyEnded} before trusting it. */
  public Future<Token> verify(String text) {
    return tokens.verify(text).onSuccess(recorder::record);
  }

  /** Refuses a monitor's token. Call this for every request but a scrape. */
  public void requireMoreThanScraping(Token token) {
    AccessPolicy.requireNoMonitor(token.caller());
  }

  /** Records a token whose request has waited for this member to become active. */
  public void record(Token token) {
    recorder.record(token);
  }

  /** The refusal for a token that has expired or has been revoked. */
  public Optional<Refusal> whyEnded(Token token) {
    return token.end(state.revocations(), System.currentTimeMillis());
  }

  /** {@code request} is read only if the caller is allowed. */
  public Future<IssuedToken> createToken(Caller caller, Supplier<Future<NewToken>> request) {
    AccessPolicy.require(caller, AdminAction.CREATE_TOKENS);
    return request
        .get()
        .map(
            wanted ->
                new IssuedToken(wanted.holder(), tokens.issue(wanted.holder(), wanted.life())))
        .compose(
            issued -> tokens.verify(issued.token().token()).compose(recorder::record).map(issued));
  }

  /** Whether this member must make a token by itself, with {@link #createTokenAlone}. */
  public boolean lacksMajority() {
    return !state.quorum().hasQuorum();
  }

  /** Makes a token without a majority. The token ends when the caller's own does, at the latest. */
  public Future<IssuedToken> createTokenAlone(Token own, Supplier<Future<NewToken>> request) {
    AccessPolicy.require(own.caller(), AdminAction.CREATE_TOKENS);
    if (own.maker() != null) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "a token that was made without a majority makes others only once the majority is back; use a ResourceManager's admin.token");
    }
    return request
        .get()
        .map(
            wanted ->
                new IssuedToken(
                    wanted.holder(),
                    tokens.issueOnBehalfOf(own.facts(), wanted.holder(), wanted.life())));
  }

  /** The tokens of one user or, with null, of all users whose accounts the caller may see. */
  public Future<List<KnownTokenReport>> listTokens(Caller caller, @Nullable String user) {
    if (user != null && !user.equals(caller.user())) {
      AccessPolicy.require(caller, AdminAction.LIST_OTHERS_TOKENS);
    }
    Predicate<String> wanted =
        holder -> user == null ? AccessPolicy.maySeeAccountOf(caller, holder) : user.equals(holder);
    return state.decide(
        (engine, now) -> engine.withTenants(tenants -> tenants.tokens().list(wanted, now)));
  }

  /**
   * Completes once this member refuses the tokens. {@code request} is read only if the caller is
   * allowed.
   */
  public Future<Revocation> revoke(Caller caller, Supplier<Future<Revoke>> request) {
    AccessPolicy.require(caller, AdminAction.REVOKE_TOKENS);
    return request
        .get()
        .compose(this::revocationOf)
        .compose(
            revocation ->
                state
                    .withTenants((tenants, now) -> tenants.revoke(caller, revocation))
                    .compose(committed -> state.readCommitted(applied -> revocation)));
  }

  /** Adds a line to this member's audit log. */
  public void audit(AuditReport line) {
    audit.append(line);
  }

  /** The newest lines of this member's audit log, of one user or with null of all. */
  public Future<List<AuditReport>> auditLog(Caller caller, @Nullable String user, int limit) {
    AccessPolicy.require(caller, AdminAction.READ_AUDIT_LOG);
    // A removed member hears of no further revocation, so it cannot tell who is an administrator.
    return state.quorum().removed()
        ? Future.failedFuture(MemberStatus.removal(state.quorum()))
        : audit.read(user, limit);
  }

  /** What each user holds on the disk, for the users whose accounts the caller may see. */
  public Future<List<StorageReport>> storage(Caller caller) {
    Predicate<String> visible = user -> AccessPolicy.maySeeAccountOf(caller, user);
    return space
        .measure()
        .map(disk -> disk.roomOf(caller.user()))
        .compose(
            disk ->
                state.decide(
                    (engine, now) ->
                        engine.withStorage(
                            storage -> storage.report(caller.user(), visible, disk))));
  }

  private Future<Revocation> revocationOf(Revoke request) {
    long nowMillis = System.currentTimeMillis();
    String text = request.token();
    if (text == null || TOKEN_ID.matcher(text).matches()) {
      return Future.succeededFuture(new Revocation(text, request.user(), nowMillis, null));
    }
    return tokens
        .verify(text)
        .map(token -> new Revocation(token.id(), null, nowMillis, token.expiresAtMillis()))
        .recover(
            cause ->
                Future.failedFuture(
                    Refusal.invalid("that is neither a token of this cluster nor a token's id")));
  }
}
