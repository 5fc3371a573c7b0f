package sniff

// A Registry stands for the part of the Windows registry that [IE] consults. Its keys are file extensions in lower
// case, with the dot.
type Registry map[string]Association

// An Association is what a [Registry] knows of one file extension.
type Association struct {
	// Type is the extension's MIME type, if it has one.
	Type string
	// Application says that a program is registered to open such files.
	Application bool
}

// DefaultRegistry returns a new copy of the built-in registry, which resembles a Windows XP desktop with Office.
func DefaultRegistry() Registry {
	registry := Registry{
		".dll": {Type: "application/x-msdownload"},
		// With its editor registered, step 5 would download every text file, which IE showed in its window.
		".txt": {Type: textPlain},
	}
	for extension, essence := range map[string]string{
		".aif": "audio/x-aiff", ".aiff": "audio/x-aiff", ".au": "audio/basic", ".avi": "video/avi",
		".bmp": "image/bmp", ".css": "text/css", ".doc": "application/msword", ".eml": "message/rfc822",
		".exe": "application/x-msdownload", ".gif": "image/gif", ".gz": "application/x-gzip",
		".hta": "application/hta", ".htm": textHTML, ".html": textHTML, ".ico": "image/x-icon",
		".jpe": "image/jpeg", ".jpeg": "image/jpeg", ".jpg": "image/jpeg", ".mht": "message/rfc822",
		".mhtml": "message/rfc822", ".mid": "audio/mid", ".mp3": "audio/mpeg", ".mpeg": "video/mpeg",
		".mpg": "video/mpeg", ".pdf": "application/pdf", ".png": "image/png",
		".ppt": "application/vnd.ms-powerpoint", ".ps": "application/postscript", ".rtf": "application/msword",
		".swf": "application/x-shockwave-flash", ".tar": "application/x-tar", ".tif": "image/tiff",
		".tiff": "image/tiff", ".wav": "audio/wav", ".wma": "audio/x-ms-wma",
		".wmv": "video/x-ms-wmv", ".xls": "application/vnd.ms-excel", ".xml": "text/xml", ".xsl": "text/xml",
		".zip": "application/x-zip-compressed",

		".bat": "", ".chm": "", ".cmd": "", ".com": "", ".inf": "", ".ini": "", ".js": "", ".msi": "", ".reg": "",
		".scr": "", ".vbs": "", ".wsf": "",
	} {
		registry[extension] = Association{Type: essence, Application: true}
	}
	return registry
}
