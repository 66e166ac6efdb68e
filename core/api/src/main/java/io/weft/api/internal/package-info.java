/** What the API shares with the rest of Weft. It may change in any release. */
@NullMarked
package io.weft.api.internal;

import org.jspecify.annotations.NullMarked;
