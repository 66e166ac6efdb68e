/**
 * Reverts canaries that fail more requests than the stable version. Begin with {@link
 * io.weft.engine.canary.CanaryJudge}.
 */
@NullMarked
package io.weft.engine.canary;

import org.jspecify.annotations.NullMarked;
