"""Request bodies that may be large and hold personal data."""

from typing import IO, Any, cast

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from triage.core.errors import InvalidInput
from triage.formats.files.encrypted_temp import ScratchFile


class SealedUploadHandler(FileUploadHandler):
    """Django's own handler would write a large file to disk in the clear."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self._scratch = ScratchFile()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._scratch.append(raw_data)

    def file_complete(self, file_size: int) -> "UploadedFile[bytes]":
        return UploadedFile(self._scratch.reader(), self.file_name, self.content_type, file_size)


def body_of(request: HttpRequest) -> IO[bytes]:
    """The body as a stream, or the file in it if it was sent as a form."""
    if request.content_type == "multipart/form-data":
        request.upload_handlers = [SealedUploadHandler(request)]
        files = [file for name in request.FILES for file in request.FILES.getlist(name)]
        if len(files) != 1:
            raise InvalidInput(f"The form holds {len(files)} files. Send one.")
        return cast(IO[bytes], files[0])
    if not request.META.get("CONTENT_LENGTH") and request.META.get("wsgi.input_terminated"):
        # Behind some servers Django takes a chunked body for an empty one.
        return cast(IO[bytes], request.META["wsgi.input"])
    return cast(IO[bytes], request)
