#!/usr/bin/perl
# Runs in the guest. Takes each script or HTTP request that the test leaves in /exchange, and leaves
# its output and its status there. It is Perl because a shell would fork for each look, and a new
# process is slow here: one start of curl costs as much as fifteen requests.
use strict;
use warnings;
use HTTP::Tiny;
use Time::HiRes qw(sleep);

sub content_of {
    my ($path) = @_;
    open my $file, '<', $path or die "cannot open $path: $!\n";
    my $content = do { local $/ = undef; <$file> };
    close $file;
    return $content;
}

sub save {
    my ( $path, $content ) = @_;
    open my $file, '>', $path or die "cannot open $path: $!\n";
    print {$file} $content;
    close $file;
    return;
}

# A request is a line with the method, the URL, the token's file and an idempotency key, and then
# the body. As with a script, the status is 0 for a success.
sub send_request {
    my ( $head, $body ) = split /\n/x, content_of('request'), 2;
    my ( $method, $url, $token_file, $key ) = split q{ }, $head;

    # The file appears as the ResourceManager starts.
    my ($token) = -s $token_file ? split q{ }, content_of($token_file) : 'none';
    my %headers = (
        'Authorization'   => "Bearer $token",
        'Content-Type'    => 'application/yaml',
        'Idempotency-Key' => $key,
    );
    my $reply = HTTP::Tiny->new( timeout => 300 )
      ->request( $method, $url, { headers => \%headers, content => $body } );
    save( 'output', $reply->{content} );
    save( 'draft',  $reply->{success} ? "0\n" : "$reply->{status}\n" );
    rename 'draft', 'status';
    return;
}

chdir '/exchange' or die "cannot enter /exchange: $!\n";
while (1) {
    if ( rename 'next-script', 'script' ) {
        system 'sh -e script >output 2>&1; echo $? >draft; mv draft status';
    }
    if ( rename 'next-request', 'request' ) {
        send_request();
    }
    sleep 0.02;
}
